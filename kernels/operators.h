// The arithmetic of internal/operators.lua that takes more than one C operator. Results are
// NumPy's: quotients round down, remainders have the divisor's sign, and an integer divided by
// zero gives 0. No division here can trap.
#ifndef OPERATORS_H
#define OPERATORS_H

// Either is NaN if a or b is.
#define LESSER(a, b) (((a) < (b)) | ((a) != (a)) ? (a) : (b))
#define GREATER(a, b) (((a) > (b)) | ((a) != (a)) ? (a) : (b))

#define DEFINE_INTEGER_DIVISION(SIGNED, UNSIGNED)                                                  \
  KA_OVERLOAD UNSIGNED floor_divide(UNSIGNED a, UNSIGNED b) {                                      \
    return b == 0 ? 0 : a / max(b, (UNSIGNED)1);                                                   \
  }                                                                                                \
  KA_OVERLOAD SIGNED floor_divide(SIGNED a, SIGNED b) {                                            \
    const bool negative = a != 0 && (a < 0) != (b < 0);                                            \
    const UNSIGNED size = floor_divide(abs(a) - negative, abs(b));                                 \
    return b != 0 && negative ? ~size : size;                                                      \
  }                                                                                                \
  KA_OVERLOAD UNSIGNED floor_mod(UNSIGNED a, UNSIGNED b) {                                         \
    return a % max(b, (UNSIGNED)1);                                                                \
  }                                                                                                \
  KA_OVERLOAD SIGNED floor_mod(SIGNED a, SIGNED b) {                                               \
    return b == 0 ? 0 : a - (UNSIGNED)floor_divide(a, b) * b;                                      \
  }                                                                                                \
  KA_OVERLOAD UNSIGNED whole_power(UNSIGNED base, UNSIGNED exponent) {                             \
    UNSIGNED power = 1;                                                                            \
    for (; exponent != 0; exponent >>= 1, base *= base) power *= exponent & 1 ? base : 1;          \
    return power;                                                                                  \
  }

#define DEFINE_FLOAT_DIVISION(REAL)                                                                \
  KA_OVERLOAD REAL floor_mod(REAL a, REAL b) {                                                     \
    const REAL rest = fmod(a, b);                                                                  \
    return rest == 0 ? copysign(rest, b) : (rest < 0) != (b < 0) ? rest + b : rest;                \
  }                                                                                                \
  KA_OVERLOAD REAL floor_divide(REAL a, REAL b) {                                                  \
    const REAL rest = fmod(a, b);                                                                  \
    const REAL whole = rint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0));                \
    return b == 0 ? a / b : whole == 0 ? copysign(whole, a / b) : whole;                           \
  }

DEFINE_INTEGER_DIVISION(int, uint)
DEFINE_INTEGER_DIVISION(long, ulong)
DEFINE_FLOAT_DIVISION(float)
#if KA_FP64
DEFINE_FLOAT_DIVISION(double)
#endif

// Below, at or above zero as a is below, at or above b. No C type holds both.
KA_OVERLOAD int compare_mixed(long a, ulong b) {
  return a < 0 ? -1 : ((ulong)a > b) - ((ulong)a < b);
}

KA_OVERLOAD int compare_mixed(ulong a, long b) {
  return -compare_mixed(b, a);
}

#endif
