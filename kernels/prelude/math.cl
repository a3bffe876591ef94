// ka_exp, ka_log, ka_sin and their kin: the built-in maths functions in a form that vectorises.
// Where items are swept by a loop, a call into the driver's library keeps that loop scalar, so
// float and double get the branch-free forms of math_real.cl. Elsewhere they are the built-ins.

// clang-format off
#define KA_MATH_FUNCTIONS(ONE, TWO, T)                                                             \
  ONE(exp, T) ONE(exp2, T) ONE(exp10, T) ONE(expm1, T) ONE(log, T) ONE(log2, T) ONE(log10, T)      \
  ONE(log1p, T) ONE(sin, T) ONE(cos, T) ONE(tan, T) ONE(asin, T) ONE(acos, T) ONE(atan, T)         \
  ONE(sinh, T) ONE(cosh, T) ONE(tanh, T) ONE(asinh, T) ONE(acosh, T) ONE(atanh, T) ONE(cbrt, T)    \
  ONE(erf, T) ONE(erfc, T) TWO(pow, T) TWO(atan2, T) TWO(hypot, T) TWO(powr, T)

#define KA_BUILT_IN_1(f, T) KA_OVERLOAD T ka_##f(T x) { return f(x); }
#define KA_BUILT_IN_2(f, T) KA_OVERLOAD T ka_##f(T x, T y) { return f(x, y); }
#define KA_AS_FLOAT_1(f, T) KA_OVERLOAD T ka_##f(T x) { return ka_##f((float)x); }
#define KA_AS_FLOAT_2(f, T) KA_OVERLOAD T ka_##f(T x, T y) { return ka_##f((float)x, (float)y); }
// clang-format on
#define KA_BUILT_IN_MATH(T, lanes)                                                                 \
  KA_MATH_FUNCTIONS(KA_BUILT_IN_1, KA_BUILT_IN_2, T##lanes)                                        \
  KA_OVERLOAD T##lanes ka_pown(T##lanes x, int##lanes n) {                                         \
    return pown(x, n);                                                                             \
  }
#define KA_BUILT_IN_VECTOR_MATH(T)                                                                 \
  KA_BUILT_IN_MATH(T, 2)                                                                           \
  KA_BUILT_IN_MATH(T, 3) KA_BUILT_IN_MATH(T, 4) KA_BUILT_IN_MATH(T, 8) KA_BUILT_IN_MATH(T, 16)

#if KA_SWEEPS
#define KA_REAL_BITS 32
#include "prelude/math_real.cl"
#if KA_FP64
#define KA_REAL_BITS 64
#include "prelude/math_real.cl"
#endif
#else
KA_BUILT_IN_MATH(float, )
#if KA_FP64
KA_BUILT_IN_MATH(double, )
#endif
#endif

KA_BUILT_IN_VECTOR_MATH(float)
#if KA_FP64
KA_BUILT_IN_VECTOR_MATH(double)
#endif
#if KA_HALF
KA_MATH_FUNCTIONS(KA_AS_FLOAT_1, KA_AS_FLOAT_2, ka_half)
KA_OVERLOAD ka_half ka_pown(ka_half x, int n) {
  return ka_pown((float)x, n);
}
#endif
