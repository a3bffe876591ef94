// The text that the driver is given: the prelude, then the user's tokens, rewritten.
#pragma once

#include "compiler/plan.h"

// Before the kernel's own name, which may be that of a built-in, like `step`.
#define KA_KERNEL_PREFIX "ka_kernel_"

// It names no file or line, so a kernel that only moves keeps its cached binary.
typedef struct {
  ka_text text;
  ka_text origins; // ka_origin records, by rising line
} ka_generated;

// Where the generated text comes from, from `line` on.
typedef struct {
  int line;
  ka_place place;
} ka_origin;

bool ka_generate(const ka_unit *unit, const ka_variant *variant, const ka_plan *plan,
                 ka_generated *generated, ka_error *error);
void ka_generated_free(ka_generated *generated);

// The user's line behind a line of the generated text. Its file is NULL within the prelude.
ka_place ka_generated_place(const ka_generated *generated, int line);
