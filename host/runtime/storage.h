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
  bool zeroed;     // as ka_storage_new returned it, it held only zeros
} ka_storage;

ka_storage *ka_storage_new(ka_device *device, size_t bytes, ka_error *error);
// Readies a new storage for a kernel to write. It may change the contents.
void ka_storage_warm(ka_storage *storage);
void ka_storage_retain(ka_storage *storage);
// Safe while a command still uses the storage.
void ka_storage_release(ka_storage *storage);

// Waits until no command uses the storage, so that the host may touch its bytes.
bool ka_storage_await(const ka_storage *storage, ka_error *error);

// Bytes on all devices: in use, kept for reuse, and the most that were ever in use.
typedef struct {
  uint64_t live, pooled, peak;
} ka_memory;

ka_memory ka_storage_memory(void);

// Whether the owner of garbage storages should collect them before asking for `count` of `bytes`
// each. Having done so, it reports how long that took.
bool ka_storage_wants_collection(const ka_device *device, size_t bytes, int count);
void ka_storage_collected(ka_device *device, double seconds);

// With the device. Storages may still be released after ka_storage_close, but not used.
bool ka_storage_open(ka_device *device, ka_error *error);
void ka_storage_close(ka_device *device);
