// Defining and expanding macros, as C99 has them, with GNU's `, ##__VA_ARGS__`.
#pragma once

#include "compiler/token.h"

// `line` is what follows `#define`.
void ka_macro_define(ka_job *job, ka_tokens line, ka_place place);

// Adds `input`, fully expanded, to `output`.
void ka_macro_expand(ka_job *job, ka_tokens input, ka_tokens *output);
