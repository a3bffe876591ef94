// Bools from outside, where any byte but 0 is true: a mask of NumPy's may hold 255. Kernels need 1.
#pragma once

#include "support/dtype.h"

// Copies `count` elements, and makes each bool in them 0 or 1. `to` may be `from`.
void ka_settle_bools(const ka_dtype *dtype, void *to, const void *from, size_t count);
