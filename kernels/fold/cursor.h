// Reading and writing for reductions and scans, which see their operands as one row-major array of
// shape {slabs, length, columns} and fold along its middle axis. The host defines
//   COLUMNS         0 if there is one column, else 1
//   SHORT_LENGTH    the length, for many short flat folds by a built-in operator; else 0
//   STRIDED_AXES    0 for flat operands, else the number of axes that they have in memory
//   STEP_k          operand k's stride along the last of those: 0, 1, -1 or LAST_STRIDE(k)
//   SCATTERED       1 if any is LAST_STRIDE(k)
//   RESULT, ENCODE  the type that results are stored as, and the conversion to it
//   FINISH          the result, in terms of `total` and the scalar operands
// A line is a stretch of elements along that last axis, so that each operand steps evenly.
#ifndef FOLD_CURSOR_H
#define FOLD_CURSOR_H

#include "fold/accumulator.h"

#define SKIP_ARRAY(k, STORED, TYPE, DECODE)

#if STRIDED_AXES > 4
#define EXTENTS long16
#else
#define EXTENTS long4
#endif
#define ALONG(extents, axis) (((const long *)&(extents))[axis])
#define LAST_STRIDE(k) ALONG(at.strides##k, STRIDED_AXES - 1)

#if STRIDED_AXES
#define IF_STRIDED(...) __VA_ARGS__
#else
#define IF_STRIDED(...)
#endif

#ifdef KEYED
#define IF_KEYED(...) __VA_ARGS__
#else
#define IF_KEYED(...)
#endif

#define ARRAY_FIELDS(k, STORED, TYPE, DECODE)                                                      \
  global const STORED *array##k;                                                                   \
  IF_STRIDED(EXTENTS strides##k;)
#define SCALAR_FIELD(k, TYPE) TYPE operand##k;

// A place in the operands.
typedef struct {
  long length, columns;
  VALUE neutral;
  long index;    // in row-major order
  long position; // along the folded axis
  OPERANDS(ARRAY_FIELDS, SCALAR_FIELD)
  IF_STRIDED(EXTENTS shape;)
  IF_KEYED(global const uchar *starts_run;)
} cursor;

// The parameters that end a kernel's list, and the cursor at the first element that they make.
#define STRIDES_PARAMETER(k, STORED, TYPE, DECODE) , EXTENTS strides##k
#define CURSOR_PARAMETERS                                                                          \
  long length, long columns,                                                                       \
      VALUE neutral OPERAND_PARAMETERS IF_KEYED(, global const uchar *starts_run)                  \
          IF_STRIDED(, EXTENTS shape OPERANDS(STRIDES_PARAMETER, SKIP_SCALAR))
#define ARRAY_VALUES(k, STORED, TYPE, DECODE) , ELEMENTS(k, STORED) IF_STRIDED(, strides##k)
#define FIRST_CURSOR                                                                               \
  {                                                                                                \
    length, COLUMNS ? columns : 1, neutral, 0,                                                     \
        0 OPERANDS(ARRAY_VALUES, SCALAR_ARGUMENT) IF_STRIDED(, shape) IF_KEYED(, starts_run)       \
  }

#define STEP_ALONG_LINE(k, STORED, TYPE, DECODE) at.array##k += steps * STEP_##k;
#define STEP_ALONG_AXIS(k, STORED, TYPE, DECODE) at.array##k += steps * ALONG(at.strides##k, axis);

// Moves the first cursor to an element.
KA_INLINE cursor seek(cursor at, long slab, long position, long column) {
  at.index = (slab * at.length + position) * at.columns + column;
  at.position = position;
#if STRIDED_AXES
  ulong rest = at.index;
#pragma unroll
  for (int axis = STRIDED_AXES - 1; axis >= 0; axis--) {
    const ulong extent = ALONG(at.shape, axis);
    const long steps = axis > 0 ? rest % extent : rest;
    rest /= extent;
    OPERANDS(STEP_ALONG_AXIS, SKIP_SCALAR)
  }
#else
  const long steps = at.index;
  OPERANDS(STEP_ALONG_LINE, SKIP_SCALAR)
#endif
  return at;
}

// Moves a cursor along its line: across the columns if there are several, else along the axis.
KA_INLINE cursor after(cursor at, long steps) {
  at.index += steps;
  at.position += COLUMNS ? 0 : steps;
  OPERANDS(STEP_ALONG_LINE, SKIP_SCALAR)
  return at;
}

// How many of `wanted` elements lie between a cursor and the end of its line.
KA_INLINE long within_line(cursor at, long wanted) {
#if STRIDED_AXES > 1
  const ulong line = ALONG(at.shape, STRIDED_AXES - 1);
  return min(wanted, (long)(line - at.index % line));
#else
  return wanted;
#endif
}

// A CPU loads scattered elements faster one by one than by a gather, which `volatile` rules out.
#if SCATTERED && BUILT_IN && !KA_GPU
#define LOADED volatile
#else
#define LOADED
#endif

#define READ_ARRAY(k, STORED, TYPE, DECODE)                                                        \
  const STORED stored##k = *(global const LOADED STORED *)at.array##k;                             \
  const TYPE operand##k = DECODE(stored##k);
#define READ_SCALAR(k, TYPE) const TYPE operand##k = at.operand##k;

KA_INLINE VALUE read_value(cursor at) {
  OPERANDS(READ_ARRAY, READ_SCALAR)
  return EXPRESSION;
}

KA_INLINE accumulator read_element(cursor at) {
#if defined(EXTREME)
  return (accumulator){read_value(at), at.position};
#elif defined(KEYED)
  return (accumulator){read_value(at), at.starts_run[at.position]};
#else
  return read_value(at);
#endif
}

KA_INLINE void write_result(global void *result, long index, cursor at, accumulator total) {
  OPERANDS(SKIP_ARRAY, READ_SCALAR)
  ((global RESULT *)result)[index] = ENCODE(FINISH);
}

// Stores what a scan has at an element. With keys, only the last of each run gives a result.
KA_INLINE void write_scanned(global void *result, cursor at, accumulator total) {
#ifdef KEYED
  if (at.position + 1 == at.length || at.starts_run[at.position + 1])
    write_result(result, at.index + (total.runs - 1 - at.position) * at.columns, at, total);
#else
  write_result(result, at.index, at, total);
#endif
}

#endif
