// Copying and filling host memory, on every core when there is enough of it.
#pragma once

#include "runtime/device.h"

// The two may not overlap.
void ka_bulk_copy(ka_device *device, void *to, const void *from, size_t bytes);

// Repeats a pattern whose `length` divides `bytes`.
void ka_bulk_fill(ka_device *device, void *to, size_t bytes, const void *pattern, size_t length);
