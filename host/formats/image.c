#include "formats/image.h"

#include "formats/output.h"
#include "formats/pieces.h"
#include "support/library.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTIONS(X) X(png_image_write_to_stdio)
KA_LIBRARY(libpng, KALUA_SONAME_PNG16, FUNCTIONS)

static double value_at(const ka_pieces *pieces, int64_t i) {
  const ka_dtype *dtype = pieces->array.dtype;
  return ka_element_to_double(dtype, (const char *)pieces->mapping.data + (size_t)i * dtype->size);
}

bool ka_image_fit(const ka_array *array, ka_image_style *style, ka_error *error) {
  double low = INFINITY, high = -INFINITY;
  ka_pieces pieces = ka_pieces_of(array, false, KA_READ);
  do {
    if (!ka_pieces_next(&pieces, error)) return false;
    for (int64_t i = 0; i < pieces.count; i++) {
      double value = value_at(&pieces, i);
      if (isfinite(value) && value < low) low = value;
      if (isfinite(value) && value > high) high = value;
    }
  } while (pieces.count);
  style->low = low <= high ? low : 0;
  style->high = low <= high ? high : 0;
  return true;
}

// KA_IMAGE_LEVELS for NaN. Halving keeps the differences finite at the ends of f64's range.
static int level_of(double value, const ka_image_style *style) {
  if (isnan(value)) return KA_IMAGE_LEVELS;
  double part = (value / 2 - style->low / 2) / (style->high / 2 - style->low / 2);
  if (isnan(part)) part = 0.5; // the one value of a constant array
  return part <= 0   ? 0
         : part >= 1 ? KA_IMAGE_LEVELS - 1
                     : (int)(part * (KA_IMAGE_LEVELS - 1) + 0.5);
}

static bool paint(const ka_array *array, const ka_image_style *style, int channels,
                  unsigned char *pixels, ka_error *error) {
  static const unsigned char MAGENTA[] = {255, 0, 255, 255};
  int64_t spoilt_until = 0; // the end of the last pixel with NaN in a channel
  ka_pieces pieces = ka_pieces_of(array, false, KA_READ);
  do {
    if (!ka_pieces_next(&pieces, error)) return false;
    for (int64_t i = 0, position = pieces.done; i < pieces.count; i++, position++) {
      int level = level_of(value_at(&pieces, i), style);
      if (style->palette) {
        memcpy(pixels + 3 * position, style->palette + 3 * level, 3);
      } else if (level == KA_IMAGE_LEVELS) {
        spoilt_until = position - position % channels + channels;
        memcpy(pixels + spoilt_until - channels, MAGENTA, (size_t)channels);
      } else if (position >= spoilt_until) {
        pixels[position] = (unsigned char)level;
      }
    }
  } while (pieces.count);
  return true;
}

static bool write_png(const char *path, png_image *image, const unsigned char *pixels,
                      ka_error *error) {
  ka_output output;
  if (!load_libpng(error) || !ka_output_open(&output, path, error)) return false;
  bool written = libpng.png_image_write_to_stdio(image, output.stream, 0, pixels, 0, NULL);
  if (!written && ferror(output.stream))
    ka_output_fail(&output, error);
  else if (!written)
    ka_error_set(error, "cannot write %s: %s", path, image->message);
  return ka_output_close(&output, written, error);
}

bool ka_image_save(const char *path, const ka_array *array, const ka_image_style *style,
                   ka_error *error) {
  int channels = style->palette ? 3 : (int)array->shape[2];
  png_image image = {.version = PNG_IMAGE_VERSION,
                     .height = (png_uint_32)array->shape[0],
                     .width = (png_uint_32)array->shape[1],
                     .format = channels == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_RGBA,
                     .flags = PNG_IMAGE_FLAG_FAST};
  unsigned char *pixels = malloc((size_t)image.height * image.width * (size_t)channels);
  if (!pixels) return KA_FAIL(error, "out of memory");
  bool saved =
      paint(array, style, channels, pixels, error) && write_png(path, &image, pixels, error);
  free(pixels);
  return saved;
}
