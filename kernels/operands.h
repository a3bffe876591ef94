// An expression over operands: the kernel's side of internal/operands.lua, which defines
//   OPERANDS(ARRAY, SCALAR)  ARRAY(k, STORED, TYPE, DECODE) or SCALAR(k, TYPE) for each, k from 1
//   EXPRESSION               C over operand1, operand2 and so on
//   VALUE                    the type that the result is computed in
// Arrays arrive as untyped pointers, f16 being read as its bits. Each list below starts with a
// comma, so it goes after another parameter or argument.
#ifndef OPERANDS_H
#define OPERANDS_H

#include "expression.h"
#include "half.h"
#include "operators.h"

#define SKIP_SCALAR(k, TYPE)

#define ARRAY_PARAMETER(k, STORED, TYPE, DECODE) , global const void *array##k
#define SCALAR_PARAMETER(k, TYPE) , TYPE operand##k
#define OPERAND_PARAMETERS OPERANDS(ARRAY_PARAMETER, SCALAR_PARAMETER)

#define ARRAY_ARGUMENT(k, STORED, TYPE, DECODE) , array##k
#define SCALAR_ARGUMENT(k, TYPE) , operand##k
#define OPERAND_ARGUMENTS OPERANDS(ARRAY_ARGUMENT, SCALAR_ARGUMENT)

// Array k's elements.
#define ELEMENTS(k, STORED) ((global const STORED *)array##k)

#define READ_ELEMENT(k, STORED, TYPE, DECODE)                                                      \
  const TYPE operand##k = DECODE(ELEMENTS(k, STORED)[position]);

// The expression at one position, where all arrays are contiguous and have one shape.
KA_INLINE VALUE value_at(long position OPERAND_PARAMETERS) {
  OPERANDS(READ_ELEMENT, SKIP_SCALAR)
  return EXPRESSION;
}

#endif
