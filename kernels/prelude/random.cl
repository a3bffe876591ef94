// Random numbers as pure functions of a seed and a counter: Philox4x32-10, from Salmon, Moraes,
// Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).

KA_INLINE uint4 ka_philox4x32(uint4 counter, uint2 key) {
  uint a = counter.x, b = counter.y, c = counter.z, d = counter.w;
#pragma unroll
  for (uint round = 0; round < 10; round++) {
    const ulong first = (ulong)a * 0xD2511F53u, second = (ulong)c * 0xCD9E8D57u;
    a = (uint)(second >> 32) ^ b ^ (key.x + round * 0x9E3779B9u);
    c = (uint)(first >> 32) ^ d ^ (key.y + round * 0xBB67AE85u);
    b = (uint)second;
    d = (uint)first;
  }
  return (uint4)(a, b, c, d);
}

// The seed is the key, and the counter fills the first two words; low halves come first.
KA_INLINE uint4 ka_philox(ulong seed, ulong counter) {
  return ka_philox4x32((uint4)((uint)counter, (uint)(counter >> 32), 0, 0),
                       (uint2)((uint)seed, (uint)(seed >> 32)));
}

KA_INLINE uint ka_rand_bits(ulong seed, ulong counter) {
  return ka_philox(seed, counter).x;
}

// The middle of one of 2^23 equal parts of (0, 1), so that neither end is ever given.
KA_INLINE float ka_rand_from_bits(uint bits) {
  return ((int)(bits >> 9) + 0.5f) * 0x1p-23f;
}

KA_INLINE float ka_rand(ulong seed, ulong counter) {
  return ka_rand_from_bits(ka_rand_bits(seed, counter));
}

// Box and Muller's transform. The radius takes all 32 bits, which reach 6.7 deviations.
KA_INLINE float ka_randn(ulong seed, ulong counter) {
  const uint4 bits = ka_philox(seed, counter);
  const float radius = sqrt(-2 * ka_log((bits.x + 0.5f) * 0x1p-32f));
  return radius * ka_cos(2 * M_PI_F * ka_rand_from_bits(bits.y));
}

#if KA_FP64
KA_INLINE double ka_rand_f64_from_bits(uint high, uint low) {
  return ((long)(((ulong)high << 32 | low) >> 12) + 0.5) * 0x1p-52;
}

KA_INLINE double ka_rand_f64(ulong seed, ulong counter) {
  const uint4 bits = ka_philox(seed, counter);
  return ka_rand_f64_from_bits(bits.x, bits.y);
}

KA_INLINE double ka_randn_f64(ulong seed, ulong counter) {
  const uint4 bits = ka_philox(seed, counter);
  const double radius = sqrt(-2 * ka_log(ka_rand_f64_from_bits(bits.x, bits.y)));
  return radius * ka_cos(2 * M_PI * ka_rand_f64_from_bits(bits.z, bits.w));
}
#endif
