// Host memory that data passes through on its way to or from a device. Where the device has its
// own memory a large area is pinned, which lets the bus run at full speed. Areas are reused.
#pragma once

#include "runtime/device.h"

typedef struct {
  void *data; // NULL for no area
  size_t capacity;
  ka_device *device;
  cl_mem pinned;  // NULL for ordinary memory
  bool is_mapped; // as ka_pages_new said of that
} ka_staging;

bool ka_staging_acquire(ka_staging *staging, ka_device *device, size_t bytes, ka_error *error);
// No command may still be using the area.
void ka_staging_release(ka_staging *staging);

// At exit.
void ka_staging_close(ka_device *device);
