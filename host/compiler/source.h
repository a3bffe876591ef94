// A kernel's text as the user gave it, with the options that bear on reading it.
#pragma once

#include "compiler/job.h"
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

// Copies the source, and all that it points to, into the job's memory.
bool ka_source_copy(const ka_source *from, ka_source *to, ka_job *job, ka_error *error);

// Refuses what is too large, or is not text.
bool ka_source_check(const char *name, const char *text, size_t length, ka_error *error);

const char *ka_skip_byte_order_mark(const char *text);
