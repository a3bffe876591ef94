// The arithmetic of internal/operators.lua that takes more than one C operator. Results are
// NumPy's: quotients round down, remainders have the divisor's sign, and an integer divided by
// zero gives 0. No division here can trap.
#ifndef OPERATORS_H
#define OPERATORS_H

#include "expression.h"

KA_OVERLOAD uint whole_quotient(uint a, uint b) {
#if KA_SWEEPS && KA_FP64
  // Exact, and a CPU has vectors for it. The sum leaves the quotient in the lowest bits.
  return as_ulong(quick_trunc((double)a / b) + 0x1p52);
#else
  return a / b;
#endif
}

KA_OVERLOAD ulong whole_quotient(ulong a, ulong b) {
  return a / b;
}

#define DEFINE_INTEGER_DIVISION(SIGNED, UNSIGNED)                                                  \
  KA_OVERLOAD UNSIGNED floor_divide(UNSIGNED a, UNSIGNED b) {                                      \
    const UNSIGNED quotient = whole_quotient(a, max(b, (UNSIGNED)1));                              \
    return b == 0 ? 0 : quotient;                                                                  \
  }                                                                                                \
  KA_OVERLOAD SIGNED floor_divide(SIGNED a, SIGNED b) {                                            \
    const bool negative = a != 0 && (a < 0) != (b < 0);                                            \
    const UNSIGNED size = floor_divide(unsigned_size(a) - negative, unsigned_size(b));             \
    return b != 0 && negative ? ~size : size;                                                      \
  }                                                                                                \
  KA_OVERLOAD UNSIGNED floor_mod(UNSIGNED a, UNSIGNED b) {                                         \
    return b == 0 ? 0 : a - floor_divide(a, b) * b;                                                \
  }                                                                                                \
  KA_OVERLOAD SIGNED floor_mod(SIGNED a, SIGNED b) {                                               \
    return b == 0 ? 0 : a - (UNSIGNED)floor_divide(a, b) * b;                                      \
  }                                                                                                \
  KA_OVERLOAD UNSIGNED whole_power(UNSIGNED base, UNSIGNED exponent) {                             \
    UNSIGNED power = 1;                                                                            \
    for (; exponent != 0; exponent >>= 1, base *= base) power *= exponent & 1 ? base : 1;          \
    return power;                                                                                  \
  }

// exact_rest is fmod. Where the quotient is small enough to be exact
// or one too great, a fused multiply-add gives the rest many times sooner.
#define DEFINE_FLOAT_DIVISION(REAL, EXACT_BELOW)                                                   \
  KA_OVERLOAD REAL exact_rest(REAL a, REAL b) {                                                    \
    const REAL quotient = fabs(a / b);                                                             \
    if (!(quotient < EXACT_BELOW && isfinite(b))) return fmod(a, b);                               \
    const REAL rest = fma(-quick_trunc(quotient), fabs(b), fabs(a));                               \
    return copysign(rest < 0 ? rest + fabs(b) : rest, a);                                          \
  }                                                                                                \
  KA_OVERLOAD REAL floor_mod(REAL a, REAL b) {                                                     \
    const REAL rest = exact_rest(a, b);                                                            \
    return rest == 0 ? copysign(rest, b) : (rest < 0) != (b < 0) ? rest + b : rest;                \
  }                                                                                                \
  KA_OVERLOAD REAL floor_divide(REAL a, REAL b) {                                                  \
    const REAL rest = exact_rest(a, b);                                                            \
    const REAL whole = quick_rint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0));          \
    return b == 0 ? a / b : whole == 0 ? copysign(whole, a / b) : whole;                           \
  }

DEFINE_INTEGER_DIVISION(int, uint)
DEFINE_INTEGER_DIVISION(long, ulong)
DEFINE_FLOAT_DIVISION(float, 0x1p22f)
#if KA_FP64
DEFINE_FLOAT_DIVISION(double, 0x1p51)
#endif

// Below, at or above zero as a is below, at or above b. No C type holds both.
KA_OVERLOAD int compare_mixed(long a, ulong b) {
  return a < 0 ? -1 : ((ulong)a > b) - ((ulong)a < b);
}

KA_OVERLOAD int compare_mixed(ulong a, long b) {
  return -compare_mixed(b, a);
}

#endif
