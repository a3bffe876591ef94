// The C preprocessor. It runs before analysis, so that macros hide no subscript or barrier.
#pragma once

#include "compiler/source.h"
#include "compiler/token.h"
#include "support/target.h"

// The source's tokens, with no directive left but pragmas.
ka_tokens ka_preprocess(ka_job *job, const ka_source *source, const ka_target *target);
