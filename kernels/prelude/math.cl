// Maths functions that a compiler can vectorise across the items of a loop.
#ifndef KA_MATH_CL
#define KA_MATH_CL

#define KA_INLINE static inline __attribute__((always_inline))
#define KA_OVERLOAD KA_INLINE __attribute__((overloadable))

#define ka_exp exp
#define ka_exp2 exp2
#define ka_expm1 expm1
#define ka_log log
#define ka_log2 log2
#define ka_log10 log10
#define ka_log1p log1p
#define ka_sin sin
#define ka_cos cos
#define ka_tan tan
#define ka_tanh tanh
#define ka_sinh sinh
#define ka_cosh cosh
#define ka_pow pow

#endif
