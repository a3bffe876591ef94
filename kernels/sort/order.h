// The order that sorting and searching share.
//
// KEY is the type of an element. LESS, where defined, is an expression that says whether `left`
// comes before `right`. Otherwise KEY is the unsigned integer as wide as a number, SIGN_BIT is its
// sign (0 for unsigned types) and, for floats only, INFINITY_BITS is the pattern of infinity.

typedef KEY Key;

#ifdef LESS

#include "expression.h"
#include "half.h"

// The expression has the direction built in.
KA_INLINE bool key_precedes(Key left, Key right, bool descending) {
  return LESS;
}

#else

#ifdef INFINITY_BITS
#define MAGNITUDE_BITS ((Key)(SIGN_BIT - 1))
#define NANS_OF_ONE_SIGN ((Key)(MAGNITUDE_BITS - INFINITY_BITS))

// What encode gives in either direction: two codes for the zeros, and the last ones for NaNs.
#define FIRST_ZERO_CODE ((Key)(SIGN_BIT - 1 - NANS_OF_ONE_SIGN))
#define FIRST_NAN_CODE ((Key)(-2 * NANS_OF_ONE_SIGN))

KA_INLINE bool is_zero_code(Key code) {
  return (Key)(code - FIRST_ZERO_CODE) < 2;
}
KA_INLINE bool is_nan(Key key) {
  return (key & MAGNITUDE_BITS) > INFINITY_BITS;
}
KA_INLINE bool is_zero(Key key) {
  return (key & MAGNITUDE_BITS) == 0;
}

// Turns sign and magnitude into something that orders as two's complement does, and back.
KA_INLINE Key mirror_negatives(Key key) {
  return key & SIGN_BIT ? key ^ MAGNITUDE_BITS : key;
}

// One pattern for all that count as equal: both zeros, and every NaN.
KA_INLINE Key canonical(Key key) {
  return is_nan(key) ? MAGNITUDE_BITS : is_zero(key) ? 0 : key;
}
#else
#define NANS_OF_ONE_SIGN 0

KA_INLINE Key mirror_negatives(Key key) {
  return key;
}
KA_INLINE Key canonical(Key key) {
  return key;
}
#endif

// Maps keys one to one onto unsigned integers that rise in the wanted order. The subtraction wraps
// the NaNs that would come first round to the end.
KA_INLINE Key encode(Key key, bool descending) {
  return (mirror_negatives(key) ^ (Key)(descending ? ~(Key)SIGN_BIT : SIGN_BIT)) - NANS_OF_ONE_SIGN;
}

KA_INLINE Key decode(Key code, bool descending) {
  return mirror_negatives((code + NANS_OF_ONE_SIGN) ^
                          (Key)(descending ? ~(Key)SIGN_BIT : SIGN_BIT));
}

// As encode, but equal keys share one code.
KA_INLINE Key ordinal(Key key, bool descending) {
  return encode(canonical(key), descending);
}

KA_INLINE bool key_precedes(Key a, Key b, bool descending) {
  return ordinal(a, descending) < ordinal(b, descending);
}

#endif
