// The signatures of a plain program's kernels, as the driver reports them.
#pragma once

#include "compiler/job.h"
#include "runtime/plain.h"

typedef struct {
  ka_job *memory;
  const ka_source *source;
  const char *text, *flags; // what the driver built; `text` is NULL for SPIR-V
} ka_reflection;

// Fills in the build's kernels. Leaves by the job's escape when memory runs out.
bool ka_reflect(ka_plain_build *build, const ka_reflection *from, ka_error *error);
