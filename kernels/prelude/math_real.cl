// The maths functions without branches or table look-ups, for math.cl to include once for float
// and once for double. Each takes every input, to within 3 ulp (tan 4), with C's special values.
// The polynomials are Taylor series, whose loops unroll and whose coefficients fold; or, where
// those converge slowly, they equal the function at the Chebyshev points of its interval. A pair
// such as (high, low) stands for its sum, which has twice the precision.

#if KA_REAL_BITS == 32
#define KA_REAL float
#define KA_WORD uint
#define KA_SIGNED int
#define KA_BITS_OF as_uint
#define KA_REAL_OF as_float
#define KA_PICK(for_float, for_double) for_float
#else
#define KA_REAL double
#define KA_WORD ulong
#define KA_SIGNED long
#define KA_BITS_OF as_ulong
#define KA_REAL_OF as_double
#define KA_PICK(for_float, for_double) for_double
#endif

#define KA_FRACTION_BITS KA_PICK(23, 52)
#define KA_BIAS KA_PICK(127, 1023)
#define KA_TWO_TO(k) KA_REAL_OF(((KA_WORD)(k) + KA_BIAS) << KA_FRACTION_BITS)
#define KA_HALF_UNIT KA_PICK(0.5f, 0.5)
#define KA_LN2 KA_PICK(0x1.62e43p-1f, 0x1.62e42fefa39efp-1)
#define KA_LN2_LOW KA_PICK(-0x1.05c61p-29f, 0x1.abc9e3b39803fp-56)
#define KA_LN10 KA_PICK(0x1.26bb1cp+1f, 0x1.26bb1bbb55516p+1)
#define KA_LN10_LOW KA_PICK(-0x1.12aabap-25f, -0x1.f48ad494ea3e9p-53)
#define KA_LOG2E KA_PICK(0x1.715476p+0f, 0x1.71547652b82fep+0)
#define KA_LOG2E_LOW KA_PICK(0x1.4ae0cp-26f, 0x1.777d0ffda0d24p-56)
#define KA_LOG10E KA_PICK(0x1.bcb7b2p-2f, 0x1.bcb7b1526e50ep-2)
#define KA_LOG10E_LOW KA_PICK(-0x1.5b235ep-27f, 0x1.95355baaafad3p-57)
#define KA_LOG10_2 KA_PICK(0x1.344136p-2f, 0x1.34413509f79ffp-2)
#define KA_LOG10_2_LOW KA_PICK(-0x1.ec10cp-27f, -0x1.9dc1da994fd21p-59)
#define KA_PI KA_PICK(0x1.921fb6p+1f, 0x1.921fb54442d18p+1)
#define KA_PI_LOW KA_PICK(-0x1.777a5cp-24f, 0x1.1a62633145c07p-53)
#define KA_THIRD KA_PICK(0x1.555556p-2f, 0x1.5555555555555p-2)
#define KA_THIRD_LOW KA_PICK(-0x1.555556p-27f, 0x1.5555555555555p-56)

// The compiler's own forms of the simplest functions: some drivers' built-ins stay calls until
// after loops have been vectorised.
#define KA_OWN(name, ...) KA_PICK(__builtin_##name##f, __builtin_##name)(__VA_ARGS__)
#define KA_FMA(a, b, c) KA_OWN(fma, a, b, c)
#define KA_FABS(x) KA_OWN(fabs, x)
#define KA_COPYSIGN(x, y) KA_OWN(copysign, x, y)
#define KA_SQRT(x) KA_OWN(sqrt, x)
#define KA_TRUNC(x) KA_OWN(trunc, x)

// Series. Each sums the terms from the power `first` to `last` and divides by x to the `first`.

// x^n / n! for every `step`th n. `power` is x^step, negated for a series that alternates.
#define KA_FACTORIAL_SERIES(sum, power, first, last, step)                                         \
  ulong factorial = 1;                                                                             \
  _Pragma("unroll") for (int n = 2; n <= (last); n++) factorial *= n;                              \
  KA_REAL sum = 1 / (KA_REAL)factorial;                                                            \
  _Pragma("unroll") for (int n = (last); n > (first); n -= (step)) {                               \
    factorial /= (step) == 1 ? n : n * (n - 1);                                                    \
    sum = KA_FMA(sum, power, 1 / (KA_REAL)factorial);                                              \
  }

// x^n / n for odd n, as in atanh. `square` is x^2.
#define KA_ODD_SERIES(sum, square, first, last)                                                    \
  KA_REAL sum = 1 / (KA_REAL)(last);                                                               \
  _Pragma("unroll") for (int n = (last)-2; n >= (first); n -= 2) {                                 \
    sum = KA_FMA(sum, square, 1 / (KA_REAL)n);                                                     \
  }

// The polynomial with an array of terms, the highest power's first.
#define KA_POLYNOMIAL(sum, x, terms)                                                               \
  KA_REAL sum = terms[0];                                                                          \
  _Pragma("unroll") for (uint n = 1; n < sizeof terms / sizeof *terms; n++) {                      \
    sum = KA_FMA(sum, x, terms[n]);                                                                \
  }

// The rounded product of two pairs. `low` takes what rounding left out.
KA_OVERLOAD KA_REAL ka_pair_product(KA_REAL a, KA_REAL a_low, KA_REAL b, KA_REAL b_low,
                                    KA_REAL *low) {
  const KA_REAL high = a * b;
  *low = KA_FMA(a, b_low, KA_FMA(a_low, b, KA_FMA(a, b, -high)));
  return high;
}

// The rounded sum of two numbers, the first being the larger or zero. `low` gains what is left out.
KA_OVERLOAD KA_REAL ka_pair_sum(KA_REAL large, KA_REAL small, KA_REAL *low) {
  const KA_REAL high = large + small;
  *low += large - high + small;
  return high;
}

// Exponentials.

// x * 2^k, in two steps so that k may lie beyond the exponent's range.
KA_OVERLOAD KA_REAL ka_scale(KA_REAL x, KA_SIGNED k) {
  return x * KA_TWO_TO(k >> 1) * KA_TWO_TO(k - (k >> 1));
}

// Gives p and k such that e^(x + low) = (1 + p) * 2^k.
KA_OVERLOAD KA_REAL ka_exp_parts(KA_REAL x, KA_REAL low, KA_SIGNED *k) {
  const KA_REAL limit = KA_PICK(110, 760); // past this the result is 0 or infinite
  const KA_REAL rounder = 3 * KA_TWO_TO(KA_FRACTION_BITS - 1);
  low = KA_FABS(x) < limit ? low : 0;
  x = x > limit ? limit : x;
  x = x < -limit ? -limit : x;
  const KA_REAL rounded = KA_FMA(x, KA_LOG2E, rounder), doublings = rounded - rounder;
  *k = KA_BITS_OF(rounded) - KA_BITS_OF(rounder);
  const KA_REAL rest = KA_FMA(doublings, -KA_LN2, x),
                rest_low = KA_FMA(doublings, -KA_LN2_LOW, low);
  const KA_REAL r = rest + rest_low;
  KA_FACTORIAL_SERIES(tail, r, 2, KA_PICK(7, 13), 1)
  return rest + KA_FMA(r * r, tail, rest_low);
}

// e^(x + low) * 2^shift.
KA_OVERLOAD KA_REAL ka_exp_shifted(KA_REAL x, KA_REAL low, int shift) {
  KA_SIGNED k;
  const KA_REAL p = ka_exp_parts(x, low, &k);
  return ka_scale(1 + p, (KA_WORD)k + shift);
}

// e to the product of x and a pair.
KA_OVERLOAD KA_REAL ka_exp_product(KA_REAL x, KA_REAL y, KA_REAL y_low) {
  const KA_REAL high = x * y;
  return ka_exp_shifted(high, KA_FMA(x, y_low, KA_FMA(x, y, -high)), 0);
}

KA_OVERLOAD KA_REAL ka_exp(KA_REAL x) {
  return ka_exp_shifted(x, 0, 0);
}

KA_OVERLOAD KA_REAL ka_exp2(KA_REAL x) {
  return ka_exp_product(x, KA_LN2, KA_LN2_LOW);
}

KA_OVERLOAD KA_REAL ka_exp10(KA_REAL x) {
  return ka_exp_product(x, KA_LN10, KA_LN10_LOW);
}

// Past 40, e^x swamps 1, and so it does e^-x.
#define KA_SWAMPS 40

KA_OVERLOAD KA_REAL ka_expm1(KA_REAL x) {
  KA_SIGNED k;
  const KA_REAL p = ka_exp_parts(x, 0, &k), power = ka_scale((KA_REAL)1, k);
  return x == 0 ? x : x > KA_SWAMPS ? ka_exp(x) : KA_FMA(power, p, power - 1);
}

KA_OVERLOAD KA_REAL ka_sinh(KA_REAL x) {
  const KA_REAL a = KA_FABS(x), e = ka_expm1(a);
  return KA_COPYSIGN(a > KA_SWAMPS ? ka_exp_shifted(a, 0, -1) : (e + e / (e + 1)) / 2, x);
}

KA_OVERLOAD KA_REAL ka_cosh(KA_REAL x) {
  const KA_REAL half_exp = ka_exp_shifted(KA_FABS(x), 0, -1);
  return half_exp + KA_HALF_UNIT / 2 / half_exp;
}

KA_OVERLOAD KA_REAL ka_tanh(KA_REAL x) {
  const KA_REAL twice = 2 * KA_FABS(x), e = ka_expm1(twice > KA_SWAMPS ? KA_SWAMPS : twice);
  return KA_COPYSIGN(e / (e + 2), x);
}

// Logarithms.

// Gives f and k such that x = (1 + f) * 2^k, with 1 + f between the roots of 1/2 and 2.
KA_OVERLOAD KA_REAL ka_log_parts(KA_REAL x, KA_REAL *k) {
  const bool subnormal = x < KA_TWO_TO(1 - KA_BIAS);
  const KA_WORD bits = KA_BITS_OF(subnormal ? x * KA_TWO_TO(KA_FRACTION_BITS) : x);
  const KA_WORD root_of_half = KA_BITS_OF(KA_PICK(M_SQRT1_2_F, M_SQRT1_2));
  const KA_SIGNED exponent = (KA_SIGNED)(bits - root_of_half) >> KA_FRACTION_BITS;
  *k = (int)exponent - (subnormal ? KA_FRACTION_BITS : 0);
  return KA_REAL_OF(bits - ((KA_WORD)exponent << KA_FRACTION_BITS)) - 1;
}

// `usual` where x is positive and finite, and otherwise what every logarithm of x is.
KA_OVERLOAD KA_REAL ka_log_or_special(KA_REAL x, KA_REAL usual) {
  const KA_REAL special = x == 0 ? -INFINITY : x < 0 ? NAN : x;
  return (x > 0) & (x < INFINITY) ? usual : special;
}

// log(1 + f) - f + small, by log(1 + f) = 2 atanh(s) with s = f / (2 + f), and 2 s = f - s f.
KA_OVERLOAD KA_REAL ka_log_correction(KA_REAL f, KA_REAL small) {
  const KA_REAL s = f / (2 + f), square = s * s;
  KA_ODD_SERIES(tail, square, 3, KA_PICK(9, 21))
  return KA_FMA(s, KA_FMA(2 * square, tail, -f), small);
}

// log(x) + small.
KA_OVERLOAD KA_REAL ka_log_plus(KA_REAL x, KA_REAL small) {
  KA_REAL k;
  const KA_REAL f = ka_log_parts(x, &k);
  const KA_REAL correction = ka_log_correction(f, KA_FMA(k, KA_LN2_LOW, small));
  return ka_log_or_special(x, KA_FMA(k, KA_LN2, f + correction));
}

// log(x) as a pair, for powers, which multiply its error by up to the range of the exponent.
KA_OVERLOAD KA_REAL ka_log_pair(KA_REAL x, KA_REAL *low) {
  KA_REAL k, cube_low, term_low, doublings_low;
  const KA_REAL f = ka_log_parts(x, &k), reciprocal = 1 / (2 + f), s = f * reciprocal;
  const KA_REAL s_low = KA_FMA(-s, f, KA_FMA(s, (KA_REAL)-2, f)) * reciprocal, square = s * s;
  const KA_REAL square_low = KA_FMA(2 * s, s_low, KA_FMA(s, s, -square));
  const KA_REAL cube = ka_pair_product(square, square_low, s, s_low, &cube_low);
  const KA_REAL term = ka_pair_product(cube, cube_low, KA_THIRD, KA_THIRD_LOW, &term_low);
  KA_ODD_SERIES(tail, square, 5, KA_PICK(13, 25))
  KA_REAL rest = KA_FMA(cube * square, tail, s_low + term_low);
  const KA_REAL half_log = ka_pair_sum(s, term, &rest);

  const KA_REAL doublings = k * KA_LN2;
  doublings_low = KA_FMA(k, KA_LN2_LOW, KA_FMA(k, KA_LN2, -doublings));
  rest = KA_FMA(rest, (KA_REAL)2, doublings_low);
  const KA_REAL sum = ka_pair_sum(doublings, 2 * half_log, &rest);
  *low = 0;
  return ka_log_or_special(x, ka_pair_sum(sum, rest, low));
}

// log(1 + f) times a pair, plus `small`.
KA_OVERLOAD KA_REAL ka_log_times(KA_REAL f, KA_REAL factor, KA_REAL factor_low, KA_REAL small) {
  const KA_REAL correction = ka_log_correction(f, f * (factor_low / factor));
  return KA_FMA(f, factor, KA_FMA(correction, factor, small));
}

KA_OVERLOAD KA_REAL ka_log(KA_REAL x) {
  return ka_log_plus(x, 0);
}

KA_OVERLOAD KA_REAL ka_log2(KA_REAL x) {
  KA_REAL k;
  const KA_REAL f = ka_log_parts(x, &k);
  return ka_log_or_special(x, k + ka_log_times(f, KA_LOG2E, KA_LOG2E_LOW, 0));
}

KA_OVERLOAD KA_REAL ka_log10(KA_REAL x) {
  KA_REAL k;
  const KA_REAL f = ka_log_parts(x, &k);
  const KA_REAL rest = ka_log_times(f, KA_LOG10E, KA_LOG10E_LOW, k * KA_LOG10_2_LOW);
  return ka_log_or_special(x, KA_FMA(k, KA_LOG10_2, rest));
}

KA_OVERLOAD KA_REAL ka_log1p(KA_REAL x) {
  const KA_REAL sum = 1 + x;
  return x == 0 ? x : ka_log_plus(sum, (x - (sum - 1)) / sum);
}

// Past this, x^2 swamps 1, and asinh and acosh are both log(2 x).
#define KA_SQUARE_SWAMPS KA_TWO_TO(28)

KA_OVERLOAD KA_REAL ka_asinh(KA_REAL x) {
  const KA_REAL a = KA_FABS(x), above_1 = a + a * a / (1 + KA_SQRT(KA_FMA(a, a, (KA_REAL)1)));
  const bool large = a > KA_SQUARE_SWAMPS;
  return KA_COPYSIGN(ka_log1p(large ? a - 1 : above_1) + (large ? KA_LN2 : 0), x);
}

KA_OVERLOAD KA_REAL ka_acosh(KA_REAL x) {
  const KA_REAL t = x - 1, above_1 = t + KA_SQRT(KA_FMA(t, t, 2 * t));
  const bool large = x > KA_SQUARE_SWAMPS;
  return x < 1 ? NAN : ka_log1p(large ? t : above_1) + (large ? KA_LN2 : 0);
}

KA_OVERLOAD KA_REAL ka_atanh(KA_REAL x) {
  const KA_REAL a = KA_FABS(x);
  return a > 1 ? NAN : KA_COPYSIGN(ka_log1p(2 * a / (1 - a)) / 2, x);
}

// Powers and roots.

KA_OVERLOAD KA_REAL ka_pow(KA_REAL x, KA_REAL y) {
  KA_REAL low;
  const KA_REAL a = KA_FABS(x), high = ka_log_pair(a, &low), size = ka_exp_product(y, high, low);
  const bool whole = KA_TRUNC(y) == y, odd = whole & (KA_TRUNC(y / 2) != y / 2);
  const bool undefined = (x < 0) & (a < INFINITY) & !whole;
  const bool one = (y == 0) | (x == 1) | ((a == 1) & (KA_FABS(y) == INFINITY));
  const KA_REAL magnitude = one ? 1 : undefined ? NAN : size;
  // A constant exponent of 2 lets the compiler drop everything above.
  return y == 2 ? x * x : odd ? KA_COPYSIGN(magnitude, x) : magnitude;
}

KA_OVERLOAD KA_REAL ka_powr(KA_REAL x, KA_REAL y) {
  KA_REAL low;
  const KA_REAL high = ka_log_pair(x, &low);
  return ka_exp_product(y, high, low);
}

KA_OVERLOAD KA_REAL ka_pown(KA_REAL x, int n) {
  const int lost = KA_PICK((n > 1 << 24) | (n < -(1 << 24)) ? n % 128 : 0, 0); // by a float
  KA_REAL log_low, low;
  const KA_REAL log_high = ka_log_pair(KA_FABS(x), &log_low);
  const KA_REAL high = ka_pair_product(log_high, log_low, (KA_REAL)(n - lost), (KA_REAL)lost, &low);
  const KA_REAL size = n == 0 ? 1 : ka_exp_shifted(high, low, 0);
  return n == 2 ? x * x : n & 1 ? KA_COPYSIGN(size, x) : size;
}

// Improves r, a guess at a^(-1/3), by the series of (1 - e)^(-1/3). That squares its error twice.
KA_OVERLOAD KA_REAL ka_refine_cube_root(KA_REAL a, KA_REAL r) {
  const KA_REAL e = KA_FMA(-a * r, r * r, (KA_REAL)1);
  const KA_REAL terms[] = {(KA_REAL)14 / 81, (KA_REAL)2 / 9, KA_THIRD};
  KA_POLYNOMIAL(sum, e, terms)
  return KA_FMA(r * e, sum, r);
}

// A number's bits are nearly its logarithm, so a third of them gives a guess within 4%. Small
// numbers are scaled up, so that the last step's remainder keeps its digits.
KA_OVERLOAD KA_REAL ka_cbrt(KA_REAL x) {
  const int lift = KA_PICK(16, 36), beyond = KA_REAL_BITS - 32;
  const bool small = KA_FABS(x) < KA_TWO_TO(-KA_BIAS / 2);
  const KA_REAL a = KA_FABS(x) * (small ? KA_TWO_TO(3 * lift) : 1);
  const int third = (int)(KA_BITS_OF(a) >> beyond) * (1.0f / 3);
  KA_REAL r = KA_REAL_OF((KA_WORD)(KA_PICK(0x54a21d2a, 0x553ef0ff) - third) << beyond);
  r = ka_refine_cube_root(a, KA_PICK(r, ka_refine_cube_root(a, r)));
  const KA_REAL square = r * r, near = a * square;
  const KA_REAL root = KA_FMA(KA_FMA(-near * near, near, a), square * KA_THIRD, near);
  const KA_REAL usual = KA_COPYSIGN(root * (small ? KA_TWO_TO(-lift) : 1), x);
  return (a > 0) & (a < INFINITY) ? usual : x;
}

KA_OVERLOAD KA_REAL ka_hypot(KA_REAL x, KA_REAL y) {
  // The squares are scaled into range when they would overflow or lose digits.
  const int reach = KA_BIAS * 2 / 5;
  const KA_REAL size = KA_FABS(x) + KA_FABS(y), up = KA_TWO_TO(2 * reach),
                down = KA_TWO_TO(-2 * reach);
  const bool large = size > KA_TWO_TO(reach), small = size < KA_TWO_TO(-reach);
  const KA_REAL scale = large ? down : small ? up : 1, a = x * scale, b = y * scale;
  const KA_REAL length = KA_SQRT(KA_FMA(a, a, b * b)) * (large ? up : small ? down : 1);
  return (KA_FABS(x) == INFINITY) | (KA_FABS(y) == INFINITY) ? INFINITY : length;
}

// Circular functions.

#if KA_FP64
#include "prelude/math_turns.cl"

// The sine of r + q pi / 2, for |r| at most pi / 4.
KA_OVERLOAD KA_REAL ka_sin_quarters(KA_REAL r, KA_WORD q) {
  const KA_REAL square = r * r;
  KA_REAL sine, cosine;
  {
    KA_FACTORIAL_SERIES(tail, -square, 3, KA_PICK(9, 17), 2)
    sine = KA_FMA(-square * r, tail, r);
  }
  {
    KA_FACTORIAL_SERIES(tail, -square, 2, KA_PICK(10, 16), 2)
    cosine = KA_FMA(-square, tail, (KA_REAL)1);
  }
  return KA_REAL_OF(KA_BITS_OF(q & 1 ? cosine : sine) ^ q >> 1 << (KA_REAL_BITS - 1));
}

// An odd function of x, given its value at |x|.
KA_OVERLOAD KA_REAL ka_odd(KA_REAL x, KA_REAL value) {
  return KA_REAL_OF(KA_BITS_OF(value) ^ KA_BITS_OF(x) ^ KA_BITS_OF(KA_FABS(x)));
}

KA_OVERLOAD KA_REAL ka_sin(KA_REAL x) {
  KA_WORD q;
  const KA_REAL r = ka_quarter_turns(KA_FABS(x), &q);
  return ka_odd(x, ka_sin_quarters(r, q));
}

KA_OVERLOAD KA_REAL ka_cos(KA_REAL x) {
  KA_WORD q;
  const KA_REAL r = ka_quarter_turns(KA_FABS(x), &q);
  return ka_sin_quarters(r, q + 1);
}

// Lambert's continued fraction, cut after its term 9 or 17, and written as one quotient.
KA_OVERLOAD KA_REAL ka_tan(KA_REAL x) {
  KA_WORD q;
  const KA_REAL r = ka_quarter_turns(KA_FABS(x), &q);
  const KA_REAL square = r * r;
#if KA_REAL_BITS == 32
  const float odd[] = {1 / 945.0f, -1 / 9.0f}, even[] = {1 / 63.0f, -4 / 9.0f};
#else
  const double odd[] = {1 / 34459425.0, -2 / 69615.0, 1 / 255.0, -7 / 51.0};
  const double even[] = {1 / 765765.0, -4 / 9945.0, 7 / 255.0, -8 / 17.0};
#endif
  KA_POLYNOMIAL(odd_tail, square, odd)
  KA_POLYNOMIAL(even_tail, square, even)
  const KA_REAL above = KA_FMA(square * r, odd_tail, r),
                below = KA_FMA(square, even_tail, (KA_REAL)1);
  return ka_odd(x, (q & 1 ? -below : above) / (q & 1 ? above : below));
}
#else
// clang-format off
KA_BUILT_IN_1(sin, float) KA_BUILT_IN_1(cos, float) KA_BUILT_IN_1(tan, float)
// clang-format on
#endif

// The angle is a number of eighth turns, plus or minus the arctangent of at most tan(pi / 8).
KA_OVERLOAD KA_REAL ka_atan2(KA_REAL y, KA_REAL x) {
  const bool steep = KA_FABS(y) > KA_FABS(x), behind = (KA_SIGNED)KA_BITS_OF(x) < 0;
  const KA_REAL near = steep ? KA_FABS(x) : KA_FABS(y), far = steep ? KA_FABS(y) : KA_FABS(x);
  const bool diagonal = (near > far * (KA_REAL)0.41421356f) | (near == INFINITY);
  const KA_REAL scale = far > 1 ? KA_HALF_UNIT : 1; // keeps the sum finite
  const KA_REAL ratio = (diagonal ? (near - far) * scale : near) /
                        (diagonal ? KA_FMA(near, scale, far * scale) : far);
  const KA_REAL t = near == far ? 0 : ratio, square = t * t;
#if KA_REAL_BITS == 32
  const float terms[] = {-0.0645184128f, 0.107437053f, -0.142639532f, 0.199995404f, -0.333333318f};
#else
  const double terms[] = {-0.01917627151752634, 0.0392311556198723,   -0.050854323376990765,
                          0.05858145587628202,  -0.06664511064599371, 0.07692183163650894,
                          -0.09090904576954117, 0.11111111015227572,  -0.14285714284666184,
                          0.19999999999995519,  -0.3333333333333333};
#endif
  KA_POLYNOMIAL(tail, square, terms)
  const KA_REAL small = KA_FMA(square * t, tail, t), offset = steep != behind ? -small : small;

  KA_REAL eighths = diagonal ? 1 : steep ? 2 : 0;
  eighths = behind ? 4 - eighths : eighths;
  return KA_COPYSIGN(KA_FMA(eighths, KA_PI / 4, KA_FMA(eighths, KA_PI_LOW / 4, offset)), y);
}

KA_OVERLOAD KA_REAL ka_atan(KA_REAL x) {
  return ka_atan2(x, (KA_REAL)1);
}

// The arcsine of `a` if that is at most 1/2, and otherwise its arccosine, which is twice the
// arcsine of the root of (1 - a) / 2.
KA_OVERLOAD KA_REAL ka_small_arc(KA_REAL a) {
#if KA_REAL_BITS == 32
  const float terms[] = {0.0380850236f, 0.0265545422f, 0.0450013801f, 0.0749885507f, 0.166666724f};
#else
  const double terms[] = {0.028169218060881417, -0.010749050339697811, 0.016035514349148825,
                          0.007802949477353317, 0.011875494382636924,  0.013929652902326633,
                          0.017355259955786323, 0.02237204763174451,   0.03038194736709848,
                          0.044642857103423646, 0.07500000000020764,   0.1666666666666665};
#endif
  const KA_REAL gap = KA_FMA(a, -KA_HALF_UNIT, KA_HALF_UNIT), twice_root = KA_SQRT(4 * gap);
  const KA_REAL square = a > KA_HALF_UNIT ? gap : a * a, lead = a > KA_HALF_UNIT ? twice_root : a;
  KA_POLYNOMIAL(tail, square, terms)
  return KA_FMA(lead * square, tail, lead);
}

KA_OVERLOAD KA_REAL ka_asin(KA_REAL x) {
  const KA_REAL a = KA_FABS(x), arc = ka_small_arc(a);
  return KA_COPYSIGN(a > KA_HALF_UNIT ? KA_PI / 2 - arc + KA_PI_LOW / 2 : arc, x);
}

KA_OVERLOAD KA_REAL ka_acos(KA_REAL x) {
  const KA_REAL a = KA_FABS(x), arc = KA_COPYSIGN(ka_small_arc(a), x);
  const KA_REAL half_turns = a > KA_HALF_UNIT ? (x < 0 ? 1 : 0) : KA_HALF_UNIT;
  return KA_FMA(half_turns, KA_PI, KA_FMA(half_turns, KA_PI_LOW, a > KA_HALF_UNIT ? arc : -arc));
}

#include "prelude/math_erf.cl"

#undef KA_REAL_BITS
#undef KA_REAL
#undef KA_WORD
#undef KA_SIGNED
#undef KA_BITS_OF
#undef KA_REAL_OF
#undef KA_PICK
