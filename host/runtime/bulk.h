// Copying and filling host memory, on every core when there is enough of it.
#pragma once

#include "runtime/device.h"

// The two may not overlap.
void ka_bulk_copy(ka_device *device, void *to, const void *from, size_t bytes);

// The same for rows of `bytes` each, which start the given steps apart.
void ka_bulk_copy_rows(ka_device *device, void *to, int64_t to_step, const void *from,
                       int64_t from_step, size_t bytes, size_t rows);

// Repeats a pattern whose `length` divides `bytes`.
void ka_bulk_fill(ka_device *device, void *to, size_t bytes, const void *pattern, size_t length);
