// Reductions. The axis is cut into `parts` of `run` elements. With one part `target` gets results;
// otherwise it gets totals, which the next launch, with `level` one higher, reads as `lower`.
// `width` is the size of a team on a GPU, and the columns on one line on a CPU.
#if KA_GPU
#include "fold/gpu.h"

kernel void reduce(global void *target, global const void *lower, int level, long slabs, long parts,
                   long run, long width, VALUE init, CURSOR_PARAMETERS) {
  local accumulator shared[GROUP_ITEMS];
  const cursor first = FIRST_CURSOR;
  const team own = join_team(ka_group_index(), ka_local_index(), width, slabs, parts, run, first);
  const accumulator share =
      level == 0 ? fold_share(own, first, true, lower) : fold_share(own, first, false, lower);
  const accumulator total = combine(scan_team(ka_context, own, share, neutral, shared), share);
  if (own.member == own.size - 1 && !own.idle) {
    if (parts == 1)
      write_result(target, own.index, first, combine(lift(init), total));
    else
      ((global accumulator *)target)[own.index] = total;
  }
}

#elif SHORT_LENGTH
#include "fold/cpu.h"

KA_INLINE accumulator fold_short(cursor first, long slab, long column) {
  accumulator total = lift(first.neutral);
#pragma unroll
  for (int k = 0; k < SHORT_LENGTH; k++)
    total = combine(total, read_element(seek_short(first, slab, k, column)));
  return total;
}

kernel void reduce(global void *target, global const void *lower, int level, long slabs, long parts,
                   long run, long width, VALUE init, CURSOR_PARAMETERS) {
  const cursor first = FIRST_CURSOR;
  EACH_SHORT_FOLD(slabs, columns,
                  write_result(target, slab * first.columns + column, first,
                               combine(lift(init), fold_short(first, slab, column))))
}

#else
#include "fold/cpu.h"

// Folds the totals of the few parts that a CPU makes.
KA_INLINE void fold_parts(global const accumulator *lower, cursor first, job current, int width,
                          accumulator *totals) {
  accumulator levels[MAX_LEVELS * STRIP];
  cascade parts = {levels, width, 0, 0};
  for (current.part = 0; current.part < first.length; current.part++) {
    const long index = job_index(current, first.length, first.columns);
    EACH_COLUMN(k, width) cascade_slot(&parts)[k] = lower[index + k];
    cascade_push(&parts);
  }
  cascade_total(parts, first.neutral, totals);
}

kernel void reduce(global void *target, global const void *lower, int level, long slabs, long parts,
                   long run, long width, VALUE init, CURSOR_PARAMETERS) {
  const cursor first = FIRST_CURSOR;
  job current = first_job(ka_index(), ka_range(0), slabs, parts, first.columns, width);
  for (; current.remaining > 0; current = next_job(current, parts, first.columns, width)) {
    accumulator totals[STRIP];
    const int strip = job_width(current, width);
    if (level == 0)
      fold_job(first, current, run, strip, totals);
    else
      fold_parts(lower, first, current, strip, totals);

    const long index = job_index(current, parts, first.columns);
    if (parts == 1)
      EACH_COLUMN(k, strip) write_result(target, index + k, first, combine(lift(init), totals[k]));
    else
      EACH_COLUMN(k, strip)((global accumulator *)target)[index + k] = totals[k];
  }
}
#endif
