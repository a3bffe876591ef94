// C = A B where B is only K by N, a few each way, and there are many rows or many matrices. An item
// works out one row of C, in registers. The types are as in tiled.cl.

#include "half.h"

typedef SUM Sum;

kernel void multiply_rows(global void *c, global const void *a, long a_batch, long a_row,
                          long a_column, global const void *b, long b_batch, long b_row,
                          long b_column) {
  global const LEFT *row = (global const LEFT *)a + ka_global(0) * a_batch + ka_global(1) * a_row;
  global const RIGHT *matrix = (global const RIGHT *)b + ka_global(0) * b_batch;
  Sum sums[N] = {0};
#pragma unroll
  for (int k = 0; k < K; k++) {
    const Sum left = READ_LEFT(row[k * a_column]);
#pragma unroll
    for (int j = 0; j < N; j++) sums[j] += left * READ_RIGHT(matrix[k * b_row + j * b_column]);
  }
#pragma unroll
  for (int j = 0; j < N; j++) ((global RESULT *)c)[ka_index() * N + j] = WRITE(sums[j]);
}
