// Arrays as PNG pictures, by libpng.
#pragma once

#include "runtime/array.h"

enum { KA_IMAGE_LEVELS = 256 };

// How numbers become colours: `low` to `high` is spread over the levels, and the rest is clipped.
typedef struct {
  double low, high;
  // Red, green and blue for each level and then for NaN. NULL where the array's last dimension
  // holds the channels: three, or four with alpha.
  const unsigned char *palette;
} ka_image_style;

// Sets `low` and `high` to the least and greatest finite elements, or to 0 if there are none.
bool ka_image_fit(const ka_array *array, ka_image_style *style, ka_error *error);

// The array's first two dimensions are the height and the width. A failure leaves the old file.
bool ka_image_save(const char *path, const ka_array *array, const ka_image_style *style,
                   ka_error *error);
