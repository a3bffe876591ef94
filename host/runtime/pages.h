// Host memory for arrays. A driver that allocates for itself may report success and crash at
// first use, whereas this fails cleanly.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Aligned for the widest OpenCL type. NULL if there is no memory.
void *ka_pages_new(size_t bytes);
void ka_pages_free(void *data, size_t bytes);

// Readies new memory from another allocator that is about to be written from end to end.
void ka_pages_prepare(void *data, size_t bytes);

// Whether new memory of this size holds zeros.
bool ka_pages_are_zeroed(size_t bytes);
