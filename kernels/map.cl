// An expression over contiguous arrays of one size.
#include "map.h"

#if KA_SWEEPS
#define LINE 64 // bytes

// A result too large for the cache is made a piece at a time and written past the cache, which
// saves reading the lines that it replaces.
#define PIECE (sizeof(RESULT) <= 16 ? 512 / sizeof(RESULT) : 1)
#define CAN_STREAM (PIECE * sizeof(RESULT) == 512)

KA_INLINE void stream_piece(global RESULT *to, const uint16 *piece) {
#pragma unroll
  for (int i = 0; i < 512 / LINE; i++)
    __builtin_nontemporal_store(piece[i], (global uint16 *)to + i);
}

#define ARRAY_AT(k, STORED, TYPE, DECODE) , ELEMENTS(k, STORED) + at

kernel void map(global void *out, long size, int large OPERAND_PARAMETERS) {
  const run own = own_run(size, 512);
  for (long at = own.begin, end = own.end; at < end;) {
    uint16 piece[512 / LINE];
    global RESULT *to = (global RESULT *)out + at;
    const bool streams = CAN_STREAM && large && (size_t)to % LINE == 0 && end - at >= PIECE;
    const long count = streams ? PIECE : end - at;
    map_run(streams ? AS_GLOBAL(RESULT, piece) : to, count OPERANDS(ARRAY_AT, SCALAR_ARGUMENT));
    if (streams) stream_piece(to, piece);
    at += count;
  }
}
#else
// An item takes RUN elements, which are one vector. It moves in one access where it is whole and
// aligned, as all but the last are unless a view starts at an odd place. Lanes past the end repeat
// the last element.
#if RUN > 1
#define WHOLE_RUN(TYPE) VECTOR(TYPE, RUN)
#else
#define WHOLE_RUN(TYPE) TYPE
#endif

#define LANES_OF(TYPE)                                                                             \
  union {                                                                                          \
    WHOLE_RUN(TYPE) vector;                                                                        \
    TYPE lanes[RUN];                                                                               \
  }
#define IS_VECTOR(pointer)                                                                         \
  (RUN == 1 || (last == RUN - 1 && (size_t)(pointer) % (RUN * sizeof *(pointer)) == 0))

#define READ_RUN(k, STORED, TYPE, DECODE)                                                          \
  global const STORED *from##k = ELEMENTS(k, STORED) + at;                                         \
  LANES_OF(STORED) run##k;                                                                         \
  STORED *held##k = run##k.lanes;                                                                  \
  if (IS_VECTOR(from##k)) {                                                                        \
    run##k.vector = *(global const WHOLE_RUN(STORED) *)from##k;                                    \
  } else {                                                                                         \
    PRAGMA(unroll) for (int n = 0; n < RUN; n++) held##k[n] = from##k[min(n, last)];               \
  }

kernel void map(global void *out, long size, int large OPERAND_PARAMETERS) {
  const long at = ka_index() * RUN;
  const int last = min((long)RUN, size - at) - 1;
  OPERANDS(READ_RUN, SKIP_SCALAR)

  LANES_OF(RESULT) result;
#pragma unroll
  for (int n = 0; n < RUN; n++) {
    OPERANDS(DECODE_HELD, SKIP_SCALAR)
    const VALUE value = EXPRESSION;
    result.lanes[n] = ENCODE(value);
  }

  global RESULT *to = (global RESULT *)out + at;
  if (IS_VECTOR(to)) {
    *(global WHOLE_RUN(RESULT) *)to = result.vector;
  } else {
#pragma unroll
    for (int n = 0; n < RUN; n++)
      if (n <= last) to[n] = result.lanes[n];
  }
}
#endif
