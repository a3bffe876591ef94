// Integer constant expressions, as `#if` reads them.
#pragma once

#include "compiler/token.h"

// Expands macros and `defined` first. Names that remain count as 0.
int64_t ka_evaluate(ka_job *job, ka_tokens expression, ka_place place);
