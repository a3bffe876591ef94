// Program binaries on disk. A file that is missing, damaged or unwritable only costs a compile.
#pragma once

#include "support/text.h"

#include <stdint.h>

typedef struct {
  uint64_t high, low;
} ka_cache_key;

// KALUA_CACHE_DIR, or kalua's part of the XDG cache folder, made if need be. NULL if unusable.
const char *ka_cache_folder(void);

// Of the text, and of whatever else would change the binary.
ka_cache_key ka_cache_key_of(const char *text, const char *circumstances);

bool ka_cache_load(ka_cache_key key, ka_text *binary);
void ka_cache_store(ka_cache_key key, const void *binary, size_t bytes);
