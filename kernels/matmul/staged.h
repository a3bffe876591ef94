// The product's GPU shape. A group of SIDE by SIDE items stages DEPTH columns of A and rows of B in
// local memory, fetching the next ones while it multiplies. Each item keeps SHARE by SHARE sums in
// registers, in squares of four by four that lie a whole group's width apart, so that it reads
// local memory by vectors of four and without bank conflicts.

typedef VECTOR(SUM, 4) Quad;

#define TILE (SIDE * SHARE)
#define QUADS (SHARE / 4)
#define LOADS (TILE * DEPTH / (SIDE * SIDE))

// One operand's stage, by k and then by place along the tile's edge. The padding spreads the banks.
typedef union {
  Quad quads[DEPTH][TILE / 4 + 1];
  Sum sums[DEPTH][TILE + 4];
} Strip;

typedef struct {
  Strip a, b;
} Stage;

// The elements of a strip that an item moves. LEFT_ALONG_K and RIGHT_ALONG_K say which way each
// operand is contiguous, so that neighbouring items can take neighbours in global memory.
typedef struct {
  int k, place, k_step, place_step;
} Share;

KA_INLINE Share share_of(uint me, bool along_k) {
  const Share by_k = {me % DEPTH, me / DEPTH, 0, SIDE * SIDE / DEPTH};
  const Share by_place = {me / TILE, me % TILE, SIDE * SIDE / TILE, 0};
  return along_k ? by_k : by_place;
}

KA_INLINE bool is_within(const Share *share, int i, int depth, int places) {
  return share->k + i * share->k_step < depth && share->place + i * share->place_step < places;
}

// Reads an item's part of the stage that starts at `first`, with zeros beyond the edges.
KA_INLINE void fetch(const Task *task, const Share *left, const Share *right, long first, Sum *a,
                     Sum *b) {
  global const LEFT *from_a =
      task->a + (first + left->k) * task->a_column + left->place * task->a_row;
  global const RIGHT *from_b =
      task->b + (first + right->k) * task->b_row + right->place * task->b_column;
  const long a_step = left->k_step * task->a_column + left->place_step * task->a_row;
  const long b_step = right->k_step * task->b_row + right->place_step * task->b_column;
  const int depth = min((long)DEPTH, task->depth - first);
#pragma unroll
  for (int i = 0; i < LOADS; i++) {
    a[i] = is_within(left, i, depth, task->rows) ? READ_LEFT(from_a[i * a_step]) : 0;
    b[i] = is_within(right, i, depth, task->columns) ? READ_RIGHT(from_b[i * b_step]) : 0;
  }
}

KA_INLINE void put_strip(const Share *share, const Sum *fetched, local Strip *strip) {
#pragma unroll
  for (int i = 0; i < LOADS; i++)
    strip->sums[share->k + i * share->k_step][share->place + i * share->place_step] = fetched[i];
}

KA_INLINE void multiply_stage(local const Stage *stage, int down, int across, Quad sums[][QUADS]) {
#pragma unroll
  for (int k = 0; k < DEPTH; k++) {
#pragma unroll
    for (int i = 0; i < QUADS; i++) {
      const Quad a = stage->a.quads[k][i * SIDE + down];
#pragma unroll
      for (int j = 0; j < QUADS; j++) {
        const Quad b = stage->b.quads[k][j * SIDE + across];
        sums[4 * i][j] += a.x * b;
        sums[4 * i + 1][j] += a.y * b;
        sums[4 * i + 2][j] += a.z * b;
        sums[4 * i + 3][j] += a.w * b;
      }
    }
  }
}

KA_INLINE void write_quad(const Task *task, int row, int column, Quad quad) {
  global RESULT *to = task->c + row * task->c_row + column;
  const int count = row < task->rows ? task->columns - column : 0;
  if (count > 0) to[0] = WRITE(quad.x);
  if (count > 1) to[1] = WRITE(quad.y);
  if (count > 2) to[2] = WRITE(quad.z);
  if (count > 3) to[3] = WRITE(quad.w);
}

// The whole group must call this.
KA_INLINE void multiply_tile(KA_CONTEXT, const Task *task, local Stage *stages) {
  const int me = ka_local_index(), down = me / SIDE, across = me % SIDE;
  const Share left = share_of(me, LEFT_ALONG_K), right = share_of(me, RIGHT_ALONG_K);
  Quad sums[SHARE][QUADS] = {0};
  Sum a[LOADS], b[LOADS];
  fetch(task, &left, &right, 0, a, b);
  for (long first = 0; first < task->depth; first += DEPTH) {
    local Stage *stage = stages + (first / DEPTH & 1);
    put_strip(&left, a, &stage->a);
    put_strip(&right, b, &stage->b);
    ka_barrier();
    fetch(task, &left, &right, first + DEPTH, a, b);
    multiply_stage(stage, down, across, sums);
  }
#pragma unroll
  for (int i = 0; i < SHARE; i++) {
#pragma unroll
    for (int j = 0; j < QUADS; j++)
      write_quad(task, (i / 4 * SIDE + down) * 4 + i % 4, (j * SIDE + across) * 4, sums[i][j]);
  }
  ka_barrier();
}
