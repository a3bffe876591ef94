// Sorts and merges blocks on a CPU an item at a time, as an order given by LESS needs.

#define BLOCK 4
#define MERGE_BLOCK 512
#define sort_block insertion_sort

// What is left of two runs, and the room that they merge into. The ends lie one past the last
// items.
typedef struct {
  global const Item *a, *a_end, *b, *b_end;
  global Item *out, *out_end;
} Rest;

KA_INLINE void take_least(const Row *row, Rest *rest) {
  const long from_b = precedes(row, *rest->b, *rest->a);
  *rest->out++ = rest->a[(rest->b - rest->a) & -from_b];
  rest->a += 1 - from_b;
  rest->b += from_b;
}

KA_INLINE void take_greatest(const Row *row, Rest *rest) {
  const long from_a = precedes(row, rest->b_end[-1], rest->a_end[-1]);
  *--rest->out_end = rest->b_end[((rest->a_end - rest->b_end) & -from_a) - 1];
  rest->a_end -= from_a;
  rest->b_end -= 1 - from_a;
}

// Each comparison waits for the one before it, so working from both ends at once overlaps two.
// Only an order that contradicts itself makes the ends cross.
KA_INLINE void merge_block(const Row *row, global const Item *a, int a_count, global const Item *b,
                           int b_count, global const Item *end, global Item *out) {
  const Rest whole = {a, a + a_count, b, b + b_count, out, out + a_count + b_count};
  Rest rest = whole;
  for (int i = min(a_count, b_count); i > 0; i--) {
    take_least(row, &rest);
    take_greatest(row, &rest);
  }
  if (rest.a > rest.a_end || rest.b > rest.b_end) rest = whole;
  while (rest.a < rest.a_end && rest.b < rest.b_end) take_least(row, &rest);
  while (rest.a < rest.a_end) *rest.out++ = *rest.a++;
  while (rest.b < rest.b_end) *rest.out++ = *rest.b++;
}
