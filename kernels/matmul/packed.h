// The product's CPU shape. DEPTH rows of the tile's part of B are packed into panels, which stay in
// the second cache; ROWS rows of A at a time stay in the first; and ROWS by WIDTH sums, each row
// being VECTORS vectors of LANES, stay in registers.

typedef VECTOR(SUM, LANES) Vector;

#define WIDTH (VECTORS * LANES)

KA_INLINE Vector read_vector(global const RIGHT *from) {
  union {
    Vector vector;
    Sum lanes[LANES];
  } both;
#pragma unroll
  for (int j = 0; j < LANES; j++) both.lanes[j] = READ_RIGHT(from[j]);
  return both.vector;
}

KA_INLINE void pack_right(const Task *task, long first, int depth, global Sum *panels) {
  for (int k = 0; k < depth; k++) {
    for (int column = 0; column < task->columns; column += WIDTH) {
      global const RIGHT *from = task->b + (first + k) * task->b_row + column * task->b_column;
      global Sum *to = panels + column * depth + k * WIDTH;
      const int count = task->columns - column;
      if (count >= WIDTH && task->b_column == 1) {
#pragma unroll
        for (int v = 0; v < VECTORS; v++) ((global Vector *)to)[v] = read_vector(from + v * LANES);
      } else {
        for (int j = 0; j < WIDTH; j++)
          to[j] = j < count ? READ_RIGHT(from[j * task->b_column]) : 0;
      }
    }
  }
}

// Reads in whichever direction A is contiguous. Rows past the tile's end repeat its last.
KA_INLINE void pack_left(const Task *task, int row, long first, int depth, Sum sliver[][DEPTH]) {
  global const LEFT *from[ROWS];
#pragma unroll
  for (int i = 0; i < ROWS; i++)
    from[i] = task->a + min(row + i, task->rows - 1) * task->a_row + first * task->a_column;
  if (task->a_column == 1) {
    for (int i = 0; i < ROWS; i++)
      for (int k = 0; k < depth; k++) sliver[i][k] = READ_LEFT(from[i][k]);
    return;
  }
  for (int k = 0; k < depth; k++) {
#pragma unroll
    for (int i = 0; i < ROWS; i++) sliver[i][k] = READ_LEFT(from[i][k * task->a_column]);
  }
}

// Each stretch of k is summed from zero and then added, which also keeps rounding errors down.
KA_INLINE void multiply_panel(Sum sliver[][DEPTH], global const Vector *panel, int depth, bool adds,
                              global Sum *sums, int stride) {
  Vector block[ROWS][VECTORS] = {0};
#pragma unroll 2
  for (int k = 0; k < depth; k++) {
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
#pragma unroll
      for (int v = 0; v < VECTORS; v++) block[i][v] += sliver[i][k] * panel[k * VECTORS + v];
    }
  }
#pragma unroll
  for (int i = 0; i < ROWS; i++) {
    global Vector *to = (global Vector *)(sums + i * stride);
#pragma unroll
    for (int v = 0; v < VECTORS; v++) to[v] = adds ? to[v] + block[i][v] : block[i][v];
  }
}

KA_INLINE void write_rows(const Task *task, int row, global const Sum *sums, int stride) {
  for (int i = 0; i < min(ROWS, task->rows - row); i++) {
    global RESULT *to = task->c + (row + i) * task->c_row;
    for (int j = 0; j < task->columns; j++) to[j] = WRITE(sums[i * stride + j]);
  }
}

// `workspace` holds the panels and then the tile's sums, both padded to whole blocks.
KA_INLINE void multiply_tile(const Task *task, global Sum *workspace) {
  const int stride = (task->columns + WIDTH - 1) / WIDTH * WIDTH;
  for (long first = 0; first < task->depth; first += DEPTH) {
    const int depth = min((long)DEPTH, task->depth - first);
    pack_right(task, first, depth, workspace);
    for (int row = 0; row < task->rows; row += ROWS) {
      global Sum *sums = workspace + (DEPTH + (task->depth > DEPTH ? row : 0)) * stride;
      Sum sliver[ROWS][DEPTH];
      pack_left(task, row, first, depth, sliver);
      for (int column = 0; column < stride; column += WIDTH) {
        global const Vector *panel = (global const Vector *)(workspace + column * depth);
        multiply_panel(sliver, panel, depth, first > 0, sums + column, stride);
      }
      if (first + depth == task->depth) write_rows(task, row, sums, stride);
    }
  }
}
