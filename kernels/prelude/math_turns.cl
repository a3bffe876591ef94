// ka_quarter_turns, for math_real.cl to include. It gives r and q such that a = r + q pi / 2, less
// whole turns, with |r| at most about pi / 4. `a` is not negative, and may be of any size: the
// digits of 1 / pi that would only add whole turns are skipped.

#if KA_REAL_BITS == 32
// The digits of 2 / pi that matter are a pair of doubles, and one pair serves 21 exponents.
KA_OVERLOAD float ka_quarter_turns(float a, uint *q) {
  double high = 0x1.45f306dc9c883p-1, low = -0x1.6b01ec5417056p-55;
  if (a >= 0x1p44f) high = 0x1.b727220a94fe1p-23, low = 0x1.d5f47d4d37703p-78;
  if (a >= 0x1p65f) high = 0x1.1054a7f09d5f4p-42, low = 0x1.f534ddc0db629p-96;
  if (a >= 0x1p86f) high = 0x1.fc2757d1f534ep-64, low = -0x1.1f924eb53361ep-119;
  if (a >= 0x1p107f) high = 0x1.7d1f534ddc0dbp-84, low = 0x1.8a5664f10e410p-138;
  const double rounder = 0x3p51, rounded = __builtin_fma(a, high, rounder);
  *q = as_ulong(rounded);
  return __builtin_fma(a, low, __builtin_fma(a, high, rounder - rounded)) * M_PI_2;
}

#else
// The upper half of a product, from 32-bit multiplies, which vector units have.
KA_INLINE ulong ka_high_product(ulong a, ulong b) {
  const ulong a0 = a & UINT_MAX, a1 = a >> 32, b0 = b & UINT_MAX, b1 = b >> 32;
  const ulong middle = a1 * b0 + (a0 * b0 >> 32);
  return a1 * b1 + (middle >> 32) + (((middle & UINT_MAX) + a0 * b1) >> 32);
}

// Puts in window[0..2] the binary digits of 1 / (2 pi) that follow the first `skipped`, counting
// one word of zeros before the point. Each bit of the word number moves the digits along or not.
KA_OVERLOAD void ka_turn_digits(ulong skipped, ulong *window) {
  ulong digits[35] = {0,
                      0x28be60db9391054a,
                      0x7f09d5f47d4d3770,
                      0x36d8a5664f10e410,
                      0x7f9458eaf7aef158,
                      0x6dc91b8e909374b8,
                      0x01924bba82746487,
                      0x3f877ac72c4a69cf,
                      0xba208d7d4baed121,
                      0x3a671c09ad17df90,
                      0x4e64758e60d4ce7d,
                      0x272117e2ef7e4a0e,
                      0xc7fe25fff7816603,
                      0xfbcbc462d6829b47,
                      0xdb4d9fb3c9f2c26d,
                      0xd3d18fd9a797fa8b,
                      0x5d49eeb1faf97c5e,
                      0xcf41ce7de294a4ba,
                      0x9afed7ec47e35742,
                      0x1580cc11bf1edaea};
#define KA_MOVE_DIGITS(words)                                                                      \
  _Pragma("unroll") for (int i = 0; i < (words) + 3; i++) {                                        \
    const ulong stays = digits[i], moves = digits[i + (words)];                                    \
    digits[i] = skipped & (words)*64 ? moves : stays;                                              \
  }
  KA_MOVE_DIGITS(16)
  KA_MOVE_DIGITS(8)
  KA_MOVE_DIGITS(4)
  KA_MOVE_DIGITS(2)
  KA_MOVE_DIGITS(1)
  const ulong shift = skipped % 64;
#pragma unroll
  for (int i = 0; i < 3; i++)
    window[i] = digits[i] << shift | digits[i + 1] >> 1 >> (64 - 1 - shift);
}

// A long as a pair. It goes in halves: few vector units convert one whole,
// and Intel's runtime calls a function for each.
KA_OVERLOAD double ka_pair_of(long whole, double *low) {
  *low = 0;
  return ka_pair_sum((int)(whole >> 32) * 0x1p32, (double)(uint)whole, low);
}

// Integer arithmetic gives a two-word fraction of a turn.
KA_OVERLOAD double ka_quarter_turns(double a, ulong *q) {
  const ulong unit = (ulong)1 << KA_FRACTION_BITS, bits = as_ulong(a);
  const ulong mantissa = bits % unit + unit;
  ulong w[3];
  ka_turn_digits(bits / unit - (KA_BIAS + KA_FRACTION_BITS - 64), w);
  const ulong carried = ka_high_product(mantissa, w[2]), low = mantissa * w[1] + carried;
  const ulong high = mantissa * w[0] + ka_high_product(mantissa, w[1]) + (low < carried);

  const ulong quarter = (ulong)1 << (64 - 2), turns = high + ((long)low < 0);
  const ulong quarters = (turns + quarter / 2) / quarter;
  const long left = turns - quarters * quarter;
  double lead_low, unused;
  const double step = KA_TWO_TO(-64), lead = ka_pair_of(left, &lead_low);
  const double rest = KA_FMA(ka_pair_of((long)low, &unused), step, lead_low);
  const double angle = 2 * KA_PI * step;
  const double r = KA_FMA(lead, angle, KA_FMA(lead, 2 * KA_PI_LOW * step, rest * angle));

  const bool reduced = a > KA_PI / 4;
  *q = reduced ? quarters : 0;
  return a == INFINITY ? NAN : reduced ? r : a;
}
#endif
