// One item's copy of a two-dimensional tile between any two layouts, for a CPU. Elements move as
// unsigned integers of their size, so that there is one routine for each size, not each type.
#ifndef TILE_COPY_H
#define TILE_COPY_H

#include "runs.h"
#include "zip.h"

// The elements from one column to the next, and from one row to the next.
typedef struct {
  long column, row;
} tile_strides;

// Rows shorter than this are not worth a loop each, so the copy goes down the columns.
#define FEW_COLUMNS 8

#define TILE_PARAMETERS(TYPE)                                                                      \
  global TYPE *restrict to, tile_strides t, global const TYPE *restrict from, tile_strides f,      \
      long columns, long rows

// A square of SIDE vectors is transposed in registers, by zipping its upper half with its lower
// half once for each bit of a lane's number.
#define DEFINE_TILE_COPY(TYPE, SIDE)                                                               \
  typedef TYPE any_##TYPE __attribute__((may_alias, aligned(1)));                                  \
  typedef TYPE##SIDE loose_##TYPE __attribute__((may_alias, aligned(1)));                          \
                                                                                                   \
  KA_INLINE void transpose_square_##TYPE(global TYPE *to, long to_row, global const TYPE *from,    \
                                         long from_column) {                                       \
    TYPE##SIDE lines[SIDE], zipped[SIDE];                                                          \
    PRAGMA(unroll)                                                                                 \
    for (int i = 0; i < SIDE; i++)                                                                 \
      lines[i] = *(global const loose_##TYPE *)(from + i * from_column);                           \
    PRAGMA(unroll) for (int span = 1; span < SIDE; span *= 2) {                                    \
      PRAGMA(unroll) for (int i = 0; i < SIDE / 2; i++) {                                          \
        zipped[2 * i] = ZIP_##SIDE(lines[i], lines[i + SIDE / 2], 0);                              \
        zipped[2 * i + 1] = ZIP_##SIDE(lines[i], lines[i + SIDE / 2], SIDE / 2);                   \
      }                                                                                            \
      PRAGMA(unroll) for (int i = 0; i < SIDE; i++) lines[i] = zipped[i];                          \
    }                                                                                              \
    PRAGMA(unroll)                                                                                 \
    for (int i = 0; i < SIDE; i++) *(global loose_##TYPE *)(to + i * to_row) = lines[i];           \
  }                                                                                                \
                                                                                                   \
  KA_INLINE void copy_line_##TYPE(global any_##TYPE *restrict to, long to_step,                    \
                                  global const any_##TYPE *restrict from, long from_step,          \
                                  long count) {                                                    \
    if (to_step == 1 && from_step == 0) {                                                          \
      for (long i = 0; i < count; i++) to[i] = *from;                                              \
    } else if (to_step == 1 && from_step == -1) {                                                  \
      for (long i = 0; i < count; i++) to[i] = from[-i];                                           \
    } else if (to_step == 1 && from_step == 1) {                                                   \
      for (long i = 0; i < count; i++) to[i] = from[i];                                            \
    } else if (to_step == 1 && from_step == 2) {                                                   \
      for (long i = 0; i < count; i++) to[i] = from[2 * i];                                        \
    } else {                                                                                       \
      PRAGMA(clang loop vectorize(disable) unroll_count(4))                                        \
      for (long i = 0; i < count; i++) to[i * to_step] = from[i * from_step];                      \
    }                                                                                              \
  }                                                                                                \
                                                                                                   \
  FULL_WIDTH __attribute__((noinline)) static void copy_tile_##TYPE(TILE_PARAMETERS(TYPE)) {       \
    const bool turns = t.column == 1 && f.row == 1 && f.column != 0 && min(columns, rows) >= SIDE; \
    if (turns) {                                                                                   \
      for (long row = 0; row < rows; row += SIDE)                                                  \
        for (long column = 0; column < columns; column += SIDE) {                                  \
          const long c = min(column, columns - SIDE), r = min(row, rows - SIDE);                   \
          transpose_square_##TYPE(to + c + r * t.row, t.row, from + c * f.column + r, f.column);   \
        }                                                                                          \
    } else {                                                                                       \
      const bool down = columns < FEW_COLUMNS;                                                     \
      for (long line = 0; line < (down ? columns : rows); line++)                                  \
        copy_line_##TYPE(to + line * (down ? t.column : t.row), down ? t.row : t.column,           \
                         from + line * (down ? f.column : f.row), down ? f.row : f.column,         \
                         down ? rows : columns);                                                   \
    }                                                                                              \
  }

DEFINE_TILE_COPY(uchar, 16)
DEFINE_TILE_COPY(ushort, 16)
DEFINE_TILE_COPY(uint, 16)
DEFINE_TILE_COPY(ulong, 8)

// `size`, the bytes in an element, is a constant, so only one of these branches is compiled.
KA_INLINE void copy_tile(TILE_PARAMETERS(void), int size) {
  if (t.row == 1 && t.column != 1 && rows > 1) {
    // The routines above write along rows, so the two axes trade names.
    const long other = columns;
    columns = rows, rows = other;
    t = (tile_strides){t.row, t.column}, f = (tile_strides){f.row, f.column};
  }
  if (size == 1) {
    copy_tile_uchar(to, t, from, f, columns, rows);
  } else if (size == 2) {
    copy_tile_ushort(to, t, from, f, columns, rows);
  } else if (size == 4) {
    copy_tile_uint(to, t, from, f, columns, rows);
  } else if (size == 8) {
    copy_tile_ulong(to, t, from, f, columns, rows);
  } else {
    for (long row = 0; row < rows; row++)
      for (long column = 0; column < columns; column++)
        __builtin_memcpy((global char *)to + (column * t.column + row * t.row) * size,
                         (global const char *)from + (column * f.column + row * f.row) * size,
                         size);
  }
}

#endif
