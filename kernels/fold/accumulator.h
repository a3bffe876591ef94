// What reductions and scans accumulate, and how two accumulators become one. The host defines
//   COMBINE(left, right)  an associative operator on VALUE
//   BUILT_IN              1 if that also commutes and takes vectors
//   EXACT                 1 if it never rounds
//   DECISIVE              1 if any value but the neutral one settles the result
//   EXTREME               for argmin and argmax alone: < or >
//   KEYED                 for reduce_by_key alone
#ifndef FOLD_ACCUMULATOR_H
#define FOLD_ACCUMULATOR_H

#include "operands.h"

KA_INLINE VALUE combine_values(VALUE left, VALUE right) {
  return COMBINE(left, right);
}

#if defined(EXTREME)
typedef struct {
  VALUE value;
  long position;
} accumulator;

// A NaN beats every number.
KA_INLINE bool beats(VALUE value, VALUE other) {
  return (value EXTREME other) | ((value != value) & (other == other));
}

KA_INLINE accumulator better(accumulator left, accumulator right, bool right_is_earlier) {
  const bool tie_won = right_is_earlier & !beats(left.value, right.value);
  const bool won = beats(right.value, left.value) | tie_won;
  return (accumulator){won ? right.value : left.value, won ? right.position : left.position};
}

KA_INLINE accumulator combine_unordered(accumulator left, accumulator right) {
  return better(left, right, right.position < left.position);
}

// Only on a GPU can `right` hold earlier elements than `left`.
KA_INLINE accumulator combine(accumulator left, accumulator right) {
  return KA_GPU ? combine_unordered(left, right) : better(left, right, false);
}

// Position 0 suits the neutral value too: that wins only where every element equals it.
KA_INLINE accumulator lift(VALUE value) {
  return (accumulator){value, 0};
}

#elif defined(KEYED)
// The runs of keys that start within a stretch of elements, and the fold of the last of them.
typedef struct {
  VALUE value;
  long runs;
} accumulator;

KA_INLINE accumulator combine(accumulator left, accumulator right) {
  const VALUE joined = combine_values(left.value, right.value);
  return (accumulator){right.runs > 0 ? right.value : joined, left.runs + right.runs};
}

KA_INLINE accumulator lift(VALUE value) {
  return (accumulator){value, 0};
}

#else
typedef VALUE accumulator;

#define combine combine_values
#define combine_unordered combine_values // where BUILT_IN
#define lift(value) (value)
#endif

#endif
