// Moving an array's elements to and from the host, in row-major order, whatever its strides.
#pragma once

#include "runtime/array.h"
#include "runtime/staging.h"

// Waits, and fails on a kernel's fault.
bool ka_array_read(const ka_array *array, void *destination, ka_error *error);
// Has taken its copy on return.
bool ka_array_write(const ka_array *array, const void *source, ka_error *error);

// These two take contiguous arrays, and need no kernel. A copy is between arrays of one type,
// size and device, which may overlap.
bool ka_array_fill(const ka_array *array, const void *element, ka_error *error);
bool ka_array_copy(const ka_array *destination, const ka_array *source, ka_error *error);

// Whether ka_array_copy takes these too: arrays of one type that do not overlap, in host memory,
// whose elements lie in long rows. The source may broadcast.
bool ka_array_copies_rows(const ka_array *destination, const ka_array *source);

typedef enum { KA_READ = 1, KA_WRITE = 2 } ka_access;

// The elements as one run of host memory: the array's own where it is contiguous on a device
// with shared memory, else a staged copy (pinned on a GPU). It keeps the storage alive.
typedef struct {
  void *data;
  ka_array array;
  int access; // KA_READ, KA_WRITE or both
  ka_staging staging;
} ka_mapping;

bool ka_array_map(const ka_array *array, int access, ka_mapping *mapping, ka_error *error);
// Writes a staged copy back if `access` still has KA_WRITE. Does nothing the second time.
bool ka_array_unmap(ka_mapping *mapping, ka_error *error);
