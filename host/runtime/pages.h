// Host memory for arrays. A driver that allocates for itself may report success and crash at
// first use, whereas this fails cleanly.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Aligned for the widest OpenCL type. NULL if there is no memory. If it `is_mapped`, it holds
// zeros.
void *ka_pages_new(size_t bytes, bool *is_mapped);
void ka_pages_free(void *data, size_t bytes, bool is_mapped);

// Readies new memory from another allocator that is about to be written from end to end.
void ka_pages_prepare(void *data, size_t bytes);
