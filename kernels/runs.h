// Loops in which one item goes through a run of elements, as it does where items are swept.
#ifndef RUNS_H
#define RUNS_H

#define PRAGMA(text) _Pragma(#text)

#define JOIN(a, b) a##b
#define VECTOR(TYPE, lanes) JOIN(TYPE, lanes)

// The steps of one item. internal/sharing.lua chooses the number of items.
typedef struct {
  long begin, end;
} run;

#if KA_SWEEPS
// This item's even share of `steps`, which starts at a multiple of `multiple`. It may be empty.
KA_INLINE run own_run(long steps, long multiple) {
  const long unit = ka_range(0) * multiple, length = (steps + unit - 1) / unit * multiple;
  return (run){ka_index() * length, min((ka_index() + 1) * length, steps)};
}

// Goes before a loop whose passes touch different elements, to run them `lanes` at a time.
#define INDEPENDENT_LOOP(lanes) PRAGMA(clang loop vectorize(assume_safety) vectorize_width(lanes))

// Goes on a function that is not inlined. LLVM would otherwise halve the widest vectors.
#define FULL_WIDTH __attribute__((min_vector_width(8 * KA_VECTOR_BYTES)))

// Such a device has one address space, so a run may be read or written in private memory instead.
#define AS_GLOBAL(TYPE, pointer) ((global TYPE *)(size_t)(pointer))
#else
KA_INLINE run own_run(long steps, long multiple) {
  return (run){ka_index(), ka_index() + 1};
}

#define INDEPENDENT_LOOP(lanes)
#define FULL_WIDTH
#endif

#endif
