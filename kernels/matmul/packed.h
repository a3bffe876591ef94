// The product's CPU shape. DEPTH rows of the tile's part of B are packed into panels, which stay in
// the second cache; ROWS rows of A at a time stay in the first; and ROWS by WIDTH sums, each row
// being VECTORS of type VECTOR, stay in registers.

typedef VECTOR Vector;

#define WIDTH (VECTORS * (int)(sizeof(Vector) / sizeof(Sum)))

KA_INLINE void pack_right(const Task *task, long first, int depth, global Sum *panels) {
  for (int k = 0; k < depth; k++) {
    for (int column = 0; column < task->columns; column += WIDTH) {
      global const RIGHT *from = task->b + (first + k) * task->b_row + column * task->b_column;
      global Sum *to = panels + column * depth + k * WIDTH;
      const int count = task->columns - column;
      if (count >= WIDTH && task->b_column == 1) {
        Sum line[WIDTH];
        for (int j = 0; j < WIDTH; j++) line[j] = READ_RIGHT(from[j]);
        for (int j = 0; j < WIDTH; j++) to[j] = line[j];
      } else {
        for (int j = 0; j < WIDTH; j++)
          to[j] = j < count ? READ_RIGHT(from[j * task->b_column]) : 0;
      }
    }
  }
}

// Rows past the tile's end repeat its last.
KA_INLINE void pack_left(const Task *task, int row, long first, int depth, Sum sliver[][DEPTH]) {
  for (int i = 0; i < ROWS; i++) {
    global const LEFT *from = task->a + min(row + i, task->rows - 1) * task->a_row;
    for (int k = 0; k < depth; k++) sliver[i][k] = READ_LEFT(from[(first + k) * task->a_column]);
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
