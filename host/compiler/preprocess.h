// The C preprocessor. It runs before analysis, so that macros hide no subscript or barrier.
#pragma once

#include "compiler/source.h"
#include "compiler/token.h"
#include "support/target.h"

// The source's tokens, with no directive left but pragmas.
ka_tokens ka_preprocess(ka_job *job, const ka_source *source, const ka_target *target);

// The text after any byte-order mark.
const char *ka_skip_byte_order_mark(const char *text);
