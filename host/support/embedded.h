// The files built into the binary: lua/ as bytecode and kernels/ as text.
#pragma once

#include <stddef.h>

typedef struct {
  const char *name; // "lua/kalua/init.lua", "kernels/prelude/index.cl"
  const char *data; // followed by a zero byte
  size_t size;
} ka_embedded;

// Sorted by name. The last entry's name is NULL.
extern const ka_embedded ka_embedded_files[];

const ka_embedded *ka_embedded_find(const char *name);
