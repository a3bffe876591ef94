// Loops in which one item goes through a run of elements, as it does where items are swept.
#ifndef RUNS_H
#define RUNS_H

#define PRAGMA(text) _Pragma(#text)

#define JOIN(a, b) a##b
#define VECTOR(TYPE, lanes) JOIN(TYPE, lanes)

#if KA_SWEEPS
// Goes before a loop whose passes touch different elements, to run them `lanes` at a time.
#define INDEPENDENT_LOOP(lanes) PRAGMA(clang loop vectorize(assume_safety) vectorize_width(lanes))

// Goes on a kernel. LLVM would otherwise halve the widest vectors.
#define FULL_WIDTH __attribute__((min_vector_width(8 * KA_VECTOR_BYTES)))

// Such a device has one address space, so a run may be read or written in private memory instead.
#define AS_GLOBAL(TYPE, pointer) ((global TYPE *)(size_t)(pointer))
#else
#define INDEPENDENT_LOOP(lanes)
#define FULL_WIDTH
#endif

#endif
