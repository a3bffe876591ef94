// Keeps the cache's folder within its size. Files that kalua did not name are left alone.
#pragma once

#include <stddef.h>

// A cached file's name is its key in hexadecimal, then this.
#define KA_CACHED_SUFFIX ".bin"

// Before a file of `bytes` is added. Looks through the folder the first time, and again once this
// process may have filled it.
void ka_trim_for(const char *path, size_t bytes);
