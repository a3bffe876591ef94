// Moving an array's elements to and from the host, in row-major order, whatever its strides.
#pragma once

#include "runtime/array.h"
#include "runtime/staging.h"

// Waits, and fails on a kernel's fault.
bool ka_array_read(const ka_array *array, void *destination, ka_error *error);
// Has taken its copy on return.
bool ka_array_write(const ka_array *array, const void *source, ka_error *error);

// These two need no kernel. A fill takes a contiguous array, and a copy two arrays of one device
// that pass ka_array_can_copy.
bool ka_array_fill(const ka_array *array, const void *element, ka_error *error);
bool ka_array_copy(const ka_array *destination, const ka_array *source, ka_error *error);

// Arrays of one type pass if they are contiguous and of one size, even if they overlap. So do those
// in host memory that lie apart and in long rows, of which the source may broadcast.
bool ka_array_can_copy(const ka_array *destination, const ka_array *source);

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
