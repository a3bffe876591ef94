// The functions and macros that internal/expression.lua puts into users' expressions.
#ifndef EXPRESSION_H
#define EXPRESSION_H

// The argument of a maths function: an integer becomes the widest float, as it does in C.
// clang-format off
#define AS_REAL(FROM, TO) KA_OVERLOAD TO as_real(FROM x) { return x; }
#if KA_FP64
AS_REAL(double, double) AS_REAL(int, double) AS_REAL(uint, double)
#if KA_SWEEPS && !defined(__AVX512DQ__) && !defined(__aarch64__)
// Other CPUs have no vector instruction for these, and Intel's compiler uses none. Both halves are
// exact, so the sum rounds once, as a cast does.
KA_OVERLOAD double as_real(long x) { return (int)(x >> 32) * 0x1p32 + (uint)x; }
KA_OVERLOAD double as_real(ulong x) { return (uint)(x >> 32) * 0x1p32 + (uint)x; }
#else
AS_REAL(long, double) AS_REAL(ulong, double)
#endif
#else
AS_REAL(int, float) AS_REAL(uint, float) AS_REAL(long, float) AS_REAL(ulong, float)
#endif
AS_REAL(float, float)

// An integer's abs. PoCL 7's own is undefined for the least one.
KA_OVERLOAD uint unsigned_size(int x) { return x < 0 ? -(uint)x : x; }
KA_OVERLOAD ulong unsigned_size(long x) { return x < 0 ? -(ulong)x : x; }

// abs for every type, giving that type.
#define MAGNITUDE(TYPE, f) KA_OVERLOAD TYPE magnitude(TYPE x) { return f(x); }
MAGNITUDE(int, unsigned_size) MAGNITUDE(uint, ) MAGNITUDE(long, unsigned_size) MAGNITUDE(ulong, )
MAGNITUDE(float, fabs)
#if KA_FP64
MAGNITUDE(double, fabs)
#endif

// A float cut toward zero. C leaves one that the integer cannot hold undefined, and devices differ:
// here it gives the nearest integer, and NaN gives 0.
#define CUT(REAL, TYPE, LEAST, GREATEST, BEYOND) KA_OVERLOAD TYPE cut_to_##TYPE(REAL x) { \
  const TYPE whole = (x > (REAL)LEAST) & (x < BEYOND) ? x : 0; \
  return x >= BEYOND ? GREATEST : x <= (REAL)LEAST ? LEAST : whole; }
#define CUTS(REAL) CUT(REAL, int, INT_MIN, INT_MAX, 0x1p31f) \
  CUT(REAL, long, LONG_MIN, LONG_MAX, 0x1p63f) CUT(REAL, ulong, 0, ULONG_MAX, 0x1p64f)
CUTS(float)
#if KA_FP64
CUTS(double)
#endif

// Functions that are one vector instruction, which CPU drivers' built-ins do not always become.
#if KA_SWEEPS
#define QUICK(name, TYPE, suffix) KA_OVERLOAD TYPE quick_##name(TYPE x) { return __builtin_##name##suffix(x); }
#else
#define QUICK(name, TYPE, suffix) KA_OVERLOAD TYPE quick_##name(TYPE x) { return name(x); }
#endif
QUICK(floor, float, f) QUICK(ceil, float, f) QUICK(trunc, float, f) QUICK(rint, float, f)
QUICK(sqrt, float, f)
#if KA_FP64
QUICK(floor, double, ) QUICK(ceil, double, ) QUICK(trunc, double, ) QUICK(rint, double, )
QUICK(sqrt, double, )
#endif
// clang-format on

// Each is NaN if any argument is. OpenCL C leaves that to the device in min, max and clamp.
#define LESSER(a, b) (((a) < (b)) | ((a) != (a)) ? (a) : (b))
#define GREATER(a, b) (((a) > (b)) | ((a) != (a)) ? (a) : (b))
#define CLIPPED(x, low, high) LESSER(GREATER(x, low), high)

// For a value that goes into an array of integers which the user has not asked to cast it for.
#define WITHOUT_FRACTIONS(value)                                                                   \
  ({                                                                                               \
    enum { whole = __builtin_classify_type(value) != __builtin_classify_type(0.0f) };              \
    _Static_assert(whole, "a float cannot go into an out of integers; cast it, or give dtype");    \
    value;                                                                                         \
  })

// The value of `a`, in the type of `sum`.
#define LIKE(sum, a) ((__typeof__(sum))(a))

#define REAL_1(f, a) f(as_real(a))
#define REAL_2(f, a, b)                                                                            \
  ({                                                                                               \
    __auto_type ka_first = (a);                                                                    \
    __auto_type ka_second = (b);                                                                   \
    f(as_real(LIKE(ka_first + ka_second, ka_first)),                                               \
      as_real(LIKE(ka_first + ka_second, ka_second)));                                             \
  })
#define COMMON_2(f, a, b)                                                                          \
  ({                                                                                               \
    __auto_type ka_first = (a);                                                                    \
    __auto_type ka_second = (b);                                                                   \
    f(LIKE(ka_first + ka_second, ka_first), LIKE(ka_first + ka_second, ka_second));                \
  })
#define COMMON_3(f, a, b, c)                                                                       \
  ({                                                                                               \
    __auto_type ka_first = (a);                                                                    \
    __auto_type ka_second = (b);                                                                   \
    __auto_type ka_third = (c);                                                                    \
    typedef __typeof__(ka_first + ka_second + ka_third) ka_common;                                 \
    f((ka_common)ka_first, (ka_common)ka_second, (ka_common)ka_third);                             \
  })

#endif
