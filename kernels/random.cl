// Random arrays. An element depends on the seed and its position alone, not on the device.
//   RESULT, ENCODE  the type that is stored, and the conversion to it
//   VALUE           the type that it is computed in
//   LANES           the steps that a vector holds
//   BOUND           the type of an integer range's ends
#include "expression.h"
#include "half.h"
#include "runs.h"

// Each step turns one block of 128 random bits into PER_BLOCK neighbouring elements, by the
// function that DRAW names. `low` and `greatest` are the least integer and the range above it.
#define DRAW_FUNCTION(name)                                                                        \
  KA_INLINE void name(uint4 bits, ulong low, ulong greatest, VALUE *values)

#define EACH_WORD(f)                                                                               \
  values[0] = f(bits.x), values[1] = f(bits.y), values[2] = f(bits.z), values[3] = f(bits.w);

// With only 10 bits no value rounds to 1.
KA_INLINE float coarse_fraction(uint word) {
  return ((int)(word >> 22) + 0.5f) * 0x1p-10f;
}

DRAW_FUNCTION(uniform_f16){EACH_WORD(coarse_fraction)}

DRAW_FUNCTION(uniform_f32){EACH_WORD(ka_rand_from_bits)}

// Box and Muller's transform gives two independent values.
#define NORMAL_PAIR(values, REAL, radial, angle)                                                   \
  do {                                                                                             \
    const REAL radius = quick_sqrt(-2 * ka_log(radial));                                           \
    (values)[0] = radius * ka_cos(angle);                                                          \
    (values)[1] = radius * ka_sin(angle);                                                          \
  } while (0)

DRAW_FUNCTION(normal_f32) {
  NORMAL_PAIR(values, float, (bits.x + 0.5f) * 0x1p-32f, 2 * M_PI_F * ka_rand_from_bits(bits.y));
  NORMAL_PAIR(values + 2, float, (bits.z + 0.5f) * 0x1p-32f,
              2 * M_PI_F * ka_rand_from_bits(bits.w));
}

#if KA_FP64
DRAW_FUNCTION(uniform_f64) {
  values[0] = ka_rand_f64_from_bits(bits.x, bits.y);
  values[1] = ka_rand_f64_from_bits(bits.z, bits.w);
}

DRAW_FUNCTION(normal_f64) {
  NORMAL_PAIR(values, double, ka_rand_f64_from_bits(bits.x, bits.y),
              2 * M_PI * ka_rand_f64_from_bits(bits.z, bits.w));
}
#endif

// An integer is the whole part of the count of them times a random fraction. The fraction has at
// least 32 bits more than the count, so no integer is likelier than another by over 2^-32.
KA_INLINE ulong scale_short(uint high, uint low, uint greatest) {
  return ((ulong)high * greatest + high + (((ulong)low * greatest + low) >> 32)) >> 32;
}

DRAW_FUNCTION(short_range) {
  values[0] = low + scale_short(bits.x, bits.y, greatest);
  values[1] = low + scale_short(bits.z, bits.w, greatest);
}

DRAW_FUNCTION(long_range) {
  const ulong high = (ulong)bits.x << 32 | bits.y, rest = (ulong)bits.z << 32 | bits.w;
  const ulong count = greatest + 1, carried = mul_hi(rest, count);
  values[0] = low + (count == 0 ? high : mul_hi(high, count) + (high * count + carried < carried));
}

// Stores the first `count` values. A loop here would keep the loop around it from vectorising.
KA_INLINE void store(global RESULT *to, const VALUE *values, int count) {
  to[0] = ENCODE(values[0]);
  if (count > 1) to[1] = ENCODE(values[1]);
  if (count > 2) to[2] = ENCODE(values[2]);
  if (count > 3) to[3] = ENCODE(values[3]);
}

// Streams differ in their keys, none of which is the seed that a user's kernel would pass.
kernel void draw(global void *out, long size, ulong seed, ulong stream, ulong counter, BOUND low,
                 BOUND high) {
  global RESULT *to = out;
  const ulong key = seed + (stream + 1) * 0x9E3779B97F4A7C15, greatest = (ulong)high - low;
  const long whole = size / PER_BLOCK;
  const run own = own_run(whole, 64);
  const long end = min(own.end, whole);
  VALUE values[4];
  INDEPENDENT_LOOP(LANES)
  for (long block = own.begin; block < end; block++) {
    DRAW(ka_philox(key, counter + block), low, greatest, values);
#if KA_GPU && PER_BLOCK > 1
    VECTOR(RESULT, PER_BLOCK) packed;
    for (int n = 0; n < PER_BLOCK; n++) ((RESULT *)&packed)[n] = ENCODE(values[n]);
    ((global VECTOR(RESULT, PER_BLOCK) *)to)[block] = packed;
#else
    store(to + block * PER_BLOCK, values, PER_BLOCK);
#endif
  }
  if (ka_index() == 0 && size % PER_BLOCK != 0) {
    DRAW(ka_philox(key, counter + whole), low, greatest, values);
    store(to + whole * PER_BLOCK, values, (ulong)size % PER_BLOCK);
  }
}
