// Where the bytes of a .npy come from.
#pragma once

#include "support/error.h"

#include <stddef.h>
#include <stdint.h>

// Bytes in order, of which a known number is left.
typedef struct {
  bool (*read)(void *context, void *bytes, size_t count, ka_error *error); // all, or it fails
  void *context;
  uint64_t left;
} ka_byte_source;

// The rest of an open file. The descriptor must outlive the source.
ka_byte_source ka_file_source(int *descriptor, uint64_t size);
