// f16 values held as their bits, which every device can load, move and store.
#ifndef HALF_H
#define HALF_H

// The decoding and encoding of every other type.
#define AS_IS(x) (x)

#if KA_HALF
typedef union {
  ushort bits;
  ka_half value;
} half_bits;

KA_INLINE float from_half(ushort bits) {
  const half_bits both = {.bits = bits};
  return both.value;
}

KA_OVERLOAD ushort to_half(float value) {
  const half_bits both = {.value = value};
  return both.bits;
}
#else
KA_INLINE float from_half(ushort bits) {
  return vload_half(0, (const half *)&bits);
}

KA_OVERLOAD ushort to_half(float value) {
  ushort bits;
  vstore_half(value, 0, (half *)&bits);
  return bits;
}
#endif

#if KA_FP64
// Rounds to float by way of the odd neighbour, so that rounding twice is as good as rounding once.
KA_OVERLOAD ushort to_half(double value) {
  const float nearest = value;
  const bool above = (value < 0 ? -nearest : nearest) > (value < 0 ? -value : value);
  const bool inexact = nearest < value || nearest > value;
  return to_half(as_float((as_uint(nearest) - above) | inexact));
}
#endif

#endif
