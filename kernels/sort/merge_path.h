// The steps of a stable merge that one work-item takes alone. None leaves its runs, whatever
// `precedes` answers.

#include "runs.h"

#if KA_GPU
#define NEAR local
#define WAYS 2
#else
#define NEAR global
// A search is a chain of loads; three probes at a time halve its length, and need no branch.
#define WAYS 4
#endif

// Whether at least `n` of the `count` items come from the first run.
#define TAKES(n) (!precedes(row, b[count - (n)], a[(n)-1]))

// split: how many of the first `count` items in the merge of two runs come from the first.
#define DEFINE_SPLIT(SPACE, Int)                                                                   \
  KA_OVERLOAD Int split(const Row *row, SPACE const Item *a, Int a_count, SPACE const Item *b,     \
                        Int b_count, Int count) {                                                  \
    Int low = count > b_count ? count - b_count : 0;                                               \
    Int width = (count < a_count ? count : a_count) - low;                                         \
    PRAGMA(unroll 4) while (width >= WAYS) {                                                       \
      const Int step = width >> WAYS / 2;                                                          \
      Int passed = 0;                                                                              \
      PRAGMA(unroll)                                                                               \
      for (int way = 1; way < WAYS; way++) passed += TAKES(low + way * step);                      \
      low += passed * step;                                                                        \
      width -= (WAYS - 1) * step;                                                                  \
    }                                                                                              \
    Int taken = low;                                                                               \
    for (int way = 1; way < WAYS && way <= width; way++) taken += TAKES(low + way);                \
    return taken;                                                                                  \
  }

DEFINE_SPLIT(global, long)
#if KA_GPU
DEFINE_SPLIT(local, int)
#endif

KA_INLINE void insertion_sort(const Row *row, NEAR Item *items, int count) {
  for (int i = 1; i < count; i++) {
    const Item item = items[i];
    int place = i;
    for (; place > 0 && precedes(row, item, items[place - 1]); place--)
      items[place] = items[place - 1];
    items[place] = item;
  }
}
