// C = A B for each of `batches` pairs of matrices with any strides: A is m by k, and B is k by n.
//
// A task is one tile of C, summed over `depth` values of k. Where that is not all of them, each
// stretch of k has a C of its own, for the caller to add up. LEFT and RIGHT are the types stored,
// which READ_LEFT and READ_RIGHT turn into SUM, and WRITE turns a SUM into a RESULT.

#include "half.h"
#include "runs.h"

typedef SUM Sum;

typedef struct {
  global const LEFT *a;
  global const RIGHT *b;
  global RESULT *c;
  long a_row, a_column, b_row, b_column, c_row; // strides
  int rows, columns;
  long depth;
} Task;

#if KA_GPU
#include "matmul/staged.h"
#else
#include "matmul/packed.h"
#endif

// A GPU has a group for each task. A CPU's items share them out, each with a workspace of its own.
kernel void matmul(global void *c, global void *workspace, global const void *a, long a_batch,
                   long a_row, long a_column, global const void *b, long b_batch, long b_row,
                   long b_column, long batches, long m, long n, long k, int tile_rows,
                   int tile_columns, long depth) {
  const long down = (m + tile_rows - 1) / tile_rows, across = (n + tile_columns - 1) / tile_columns;
#if KA_GPU
  local Stage stages[2];
  const long number = ka_group_index();
#else
  const long tasks = (k + depth - 1) / depth * batches * down * across;
  for (long number = ka_index(); number < tasks; number += ka_range(0))
#endif
  {
    const long matrix = number / (down * across), batch = matrix % batches;
    const long row = number / across % down * tile_rows, column = number % across * tile_columns;
    const long first = matrix / batches * depth;
    const Task task = {
        .a = (global const LEFT *)a + batch * a_batch + row * a_row + first * a_column,
        .b = (global const RIGHT *)b + batch * b_batch + first * b_row + column * b_column,
        .c = (global RESULT *)c + (matrix * m + row) * n + column,
        .a_row = a_row,
        .a_column = a_column,
        .b_row = b_row,
        .b_column = b_column,
        .c_row = n,
        .rows = min((long)tile_rows, m - row),
        .columns = min((long)tile_columns, n - column),
        .depth = min(depth, k - first),
    };
#if KA_GPU
    multiply_tile(ka_context, &task, stages);
#else
    multiply_tile(&task, (global Sum *)workspace + ka_index() * (DEPTH + tile_rows) * tile_columns);
#endif
  }
}
