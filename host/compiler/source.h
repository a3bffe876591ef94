// A kernel's text as the user gave it, with the options that bear on reading it.
#pragma once

#include "support/dtype.h"

typedef struct {
  const char *text;
  size_t length;
  const char *file;   // what messages call it
  int first_line;     // of the text, in that file
  const char *folder; // where `#include "x"` looks first; may be NULL
  bool embedded;      // one of kalua's own: includes come from kernels/
  const char *kernel; // its name; NULL if the source has only one
  // Each of these ends in NULL.
  const char *const *defines; // what would follow `#define`
  const char *const *include; // folders
  const ka_dtype *const *types;
} ka_source;
