// Interleaving two vectors on a CPU. Swizzles would take several instructions for narrow types.
#ifndef ZIP_H
#define ZIP_H

#define PAIRS_1(at, lanes) at, at + lanes
#define PAIRS_2(at, lanes) PAIRS_1(at, lanes), PAIRS_1(at + 1, lanes)
#define PAIRS_4(at, lanes) PAIRS_2(at, lanes), PAIRS_2(at + 2, lanes)

// Half the lanes of a and of b, taken in turns, starting at lane `at`.
#define ZIP_2(a, b, at) __builtin_shufflevector(a, b, PAIRS_1(at, 2))
#define ZIP_4(a, b, at) __builtin_shufflevector(a, b, PAIRS_2(at, 4))
#define ZIP_8(a, b, at) __builtin_shufflevector(a, b, PAIRS_4(at, 8))
#define ZIP_16(a, b, at) __builtin_shufflevector(a, b, PAIRS_4(at, 16), PAIRS_4(at + 4, 16))

#endif
