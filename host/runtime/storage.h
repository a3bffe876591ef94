// Counted device memory, drawn from a pool.
#pragma once

#include "runtime/device.h"

typedef struct ka_storage {
  int references;
  ka_device *device;
  cl_mem buffer;
  char *host;      // the same bytes, where the device has shared memory; else NULL
  size_t bytes;    // as asked for; the buffer is never smaller than 128
  uint64_t ticket; // of the last main-lane command that used it
} ka_storage;

ka_storage *ka_storage_new(ka_device *device, size_t bytes, ka_error *error);
void ka_storage_retain(ka_storage *storage);
// Safe while a command still uses the storage.
void ka_storage_release(ka_storage *storage);
