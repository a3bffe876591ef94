// An expression over arrays with any strides, in the tiles that runtime/broadcast.c plans.
//   AXES   4 or 16: the length of the shape and of each list of strides
//   TILE   the most elements in a tile
//   INDEX  an integer type that holds every offset
//   STAGE  an unsigned type as large as any number among the arrays
//   COPIES is defined if the result is the one operand, unchanged
#include "map.h"

#if AXES == 4
typedef long4 axis_list;
#else
typedef long16 axis_list;
#endif
#define ALONG(list, axis) ((INDEX)((const long *)&(list))[axis])

#define STRIDES_PARAMETER(k, STORED, TYPE, DECODE) , axis_list strides##k
#define PARAMETERS                                                                                 \
  global void *out, long tiles, int tile_columns, int tile_rows, int transposed, axis_list shape,  \
      axis_list out_strides OPERANDS(STRIDES_PARAMETER, SKIP_SCALAR)                               \
  OPERAND_PARAMETERS

typedef struct {
  INDEX start[AXES]; // the first element's place along each axis
  int columns, rows; // fewer than planned at the arrays' edges
} tile;

#if KA_SWEEPS
#define DIVIDE_BY_SIDE(a, side) ((a) / (side))
#else
#define DIVIDE_BY_SIDE(a, side) ((a) >> (31 - clz(side))) // a group's tile has powers of 2 as sides
#endif

KA_INLINE tile find_tile(INDEX number, axis_list shape, int columns, int rows) {
  tile found;
#pragma unroll
  for (int axis = 0; axis < AXES; axis++) {
    const int step = axis == 0 ? columns : axis == 1 ? rows : 1;
    const INDEX count = DIVIDE_BY_SIDE(ALONG(shape, axis) + step - 1, step);
    const INDEX beyond = number < count ? 0 : abs(number) / abs(count); // unsigned is faster
    found.start[axis] = (number - beyond * count) * step;
    number = beyond;
  }
  found.columns = min((INDEX)columns, ALONG(shape, 0) - found.start[0]);
  found.rows = min((INDEX)rows, ALONG(shape, 1) - found.start[1]);
  return found;
}

KA_INLINE INDEX tile_offset(const tile *here, axis_list strides) {
  INDEX offset = 0;
#pragma unroll
  for (int axis = 0; axis < AXES; axis++) offset += here->start[axis] * ALONG(strides, axis);
  return offset;
}

#if KA_SWEEPS
#include "tile_copy.h"

// An item takes each of its tiles as runs of neighbouring elements: its rows, or if those are
// short, the whole tile. An array that does not lie that way goes through a private copy that does.
#define SHORT_ROW 32

#define LIES_IN_RUNS(strides)                                                                      \
  (ALONG(strides, 0) == 1 && (by_rows || here.rows == 1 || ALONG(strides, 1) == here.columns))
#define PACKED ((tile_strides){1, here.columns})
#define STRIDES_OF(strides) ((tile_strides){ALONG(strides, 0), ALONG(strides, 1)})

#define FETCH(k, STORED, TYPE, DECODE)                                                             \
  STORED copy##k[TILE] __attribute__((aligned(KA_VECTOR_BYTES)));                                  \
  global const STORED *from##k = ELEMENTS(k, STORED) + tile_offset(&here, strides##k);             \
  long step##k = ALONG(strides##k, 1);                                                             \
  if (!LIES_IN_RUNS(strides##k)) {                                                                 \
    copy_tile(AS_GLOBAL(STORED, copy##k), PACKED, from##k, STRIDES_OF(strides##k), here.columns,   \
              here.rows, sizeof(STORED));                                                          \
    from##k = AS_GLOBAL(STORED, copy##k);                                                          \
    step##k = here.columns;                                                                        \
  }
#define ARRAY_RUN(k, STORED, TYPE, DECODE) , from##k + (line * step##k)

kernel void map_strided(PARAMETERS) {
  const run own = own_run(tiles, 1);
  for (long number = own.begin; number < own.end; number++) {
    const tile here = find_tile(number, shape, tile_columns, tile_rows);
    global RESULT *corner = (global RESULT *)out + tile_offset(&here, out_strides);
#ifdef COPIES
    copy_tile(corner, STRIDES_OF(out_strides), ELEMENTS(1, RESULT) + tile_offset(&here, strides1),
              STRIDES_OF(strides1), here.columns, here.rows, sizeof(RESULT));
#else
    const bool by_rows = here.columns >= SHORT_ROW, direct = LIES_IN_RUNS(out_strides);
    OPERANDS(FETCH, SKIP_SCALAR)

    RESULT results[TILE] __attribute__((aligned(KA_VECTOR_BYTES)));
    global RESULT *to = direct ? corner : AS_GLOBAL(RESULT, results);
    const long step = direct ? ALONG(out_strides, 1) : here.columns;
    const int lines = by_rows ? here.rows : 1, length = here.columns * (by_rows ? 1 : here.rows);
    for (long line = 0; line < lines; line++)
      map_run(to + line * step, length OPERANDS(ARRAY_RUN, SCALAR_ARGUMENT));
    if (!direct)
      copy_tile(corner, STRIDES_OF(out_strides), to, PACKED, here.columns, here.rows,
                sizeof(RESULT));
#endif
  }
}
#else
// A group takes a tile, and neighbouring items take neighbours in a row. The operand numbered
// `transposed` is read down its columns instead, into local memory.
// Places outside the arrays read the nearest element inside, so that no load waits on a branch.
#define PER_ITEM (TILE / KA_GROUP_SIZE)
#define EACH_PLACE(n) PRAGMA(unroll) for (int n = 0; n < PER_ITEM; n++)

// Place n of this item, when places count along a side of length `side` first.
#define PLACE(n) ((int)ka_local_index() + (n)*KA_GROUP_SIZE)
#define ALONG_SIDE(n, side) (PLACE(n) & ((side)-1))
#define ACROSS_SIDE(n, side) DIVIDE_BY_SIDE(PLACE(n), side)
#define COLUMN(n) min(ALONG_SIDE(n, tile_columns), here.columns - 1)
#define ROW(n) min(ACROSS_SIDE(n, tile_columns), here.rows - 1)
#define OFFSET(strides, column, row) ((column)*ALONG(strides, 0) + (row)*ALONG(strides, 1))

// Staged rows are one element longer than the tile's, which spreads a column over the banks.
#define IS_STAGED(k, STORED) (sizeof(STORED) <= sizeof(STAGE) && transposed == k)
#define STAGED(STORED, column, row) ((local STORED *)stage)[(row) * (tile_columns + 1) + (column)]

#define FETCH(k, STORED, TYPE, DECODE)                                                             \
  global const STORED *from##k = ELEMENTS(k, STORED) + tile_offset(&here, strides##k);             \
  STORED held##k[PER_ITEM];                                                                        \
  if (IS_STAGED(k, STORED)) {                                                                      \
    EACH_PLACE(n) {                                                                                \
      const int column = ACROSS_SIDE(n, tile_rows), row = ALONG_SIDE(n, tile_rows);                \
      held##k[n] =                                                                                 \
          from##k[OFFSET(strides##k, min(column, here.columns - 1), min(row, here.rows - 1))];     \
    }                                                                                              \
    EACH_PLACE(n) {                                                                                \
      const int column = ACROSS_SIDE(n, tile_rows), row = ALONG_SIDE(n, tile_rows);                \
      if (column < here.columns) STAGED(STORED, column, row) = held##k[n];                         \
    }                                                                                              \
  } else {                                                                                         \
    EACH_PLACE(n) held##k[n] = from##k[OFFSET(strides##k, COLUMN(n), ROW(n))];                     \
  }
#define UNSTAGE(k, STORED, TYPE, DECODE)                                                           \
  if (IS_STAGED(k, STORED)) {                                                                      \
    EACH_PLACE(n) held##k[n] = STAGED(STORED, COLUMN(n), ROW(n));                                  \
  }

kernel void map_strided(PARAMETERS) {
  local STAGE stage[TILE + TILE / 2];
  const tile here = find_tile(ka_group_index(), shape, tile_columns, tile_rows);
  OPERANDS(FETCH, SKIP_SCALAR)
  ka_barrier();
  OPERANDS(UNSTAGE, SKIP_SCALAR)

  global RESULT *to = (global RESULT *)out + tile_offset(&here, out_strides);
  EACH_PLACE(n) {
    OPERANDS(DECODE_HELD, SKIP_SCALAR)
    const VALUE value = EXPRESSION;
    const int column = ALONG_SIDE(n, tile_columns), row = ACROSS_SIDE(n, tile_columns);
    if ((column < here.columns) & (row < here.rows))
      to[OFFSET(out_strides, column, row)] = ENCODE(value);
  }
}
#endif
