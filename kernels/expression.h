// The functions that internal/expression.lua puts into users' expressions.
#ifndef EXPRESSION_H
#define EXPRESSION_H

#include "prelude/math.cl"

#endif
