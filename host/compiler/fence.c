// PoCL 3 miscompiles a stretch between barriers that holds both a branch on the item and a choice
// of the next barrier. So each statement that makes such a choice is fenced in, as is each way
// through it: it starts with a barrier and, unless only some items may have jumped out, ends with
// one. A tested condition has barriers too, so which statements choose is known only after the
// walk.
#include "compiler/walker.h"

void ka_offer_fence(ka_walker *w, ka_fence fence) {
  if (ka_has_collectives(w) && fence.inside.begin < fence.inside.end)
    KA_APPEND(&w->unit->job, w->unit->fences, w->unit->fence_count, fence);
}

static void add_suffix(ka_unit *unit, int at, const char *text) {
  const char **suffix = &unit->notes[at].fence_end;
  ka_text_format(ka_job_buffer(&unit->job), "%s%s", *suffix ? *suffix : "", text);
  *suffix = ka_job_copy(&unit->job, ka_job_buffered(&unit->job), unit->job.buffer.length);
}

// Whether some items may jump out of the statement, and others not. The library's own kernels are
// not followed, so any of their jumps may.
static bool may_part(const ka_unit *unit, ka_span statement) {
  for (int at = statement.begin; at < statement.end; at++)
    if (ka_reads(unit, at, KA_JUMPS) && unit->notes[at].home <= statement.begin &&
        (unit->notes[at].parted || unit->source->embedded))
      return true;
  return false;
}

void ka_place_fences(ka_unit *unit) {
  if (!unit->fence_count) return;
  int *before = ka_job_alloc(&unit->job, (size_t)(unit->tokens.count + 2) * sizeof *before);
  for (int at = 0; at <= unit->tokens.count; at++)
    before[at + 1] =
        before[at] + (unit->notes[at].is_collective || unit->notes[at].role == KA_ROLE_AGREED);
  for (const ka_fence *fence = unit->fences; fence < unit->fences + unit->fence_count; fence++) {
    if (before[fence->choice.end] == before[fence->choice.begin]) continue;
    unit->notes[fence->inside.begin].fences++;
    add_suffix(unit, fence->inside.end - 1, may_part(unit, fence->inside) ? " }" : " KA_FENCE }");
    if (fence->adds_else) add_suffix(unit, fence->inside.end - 1, " else { KA_FENCE }");
  }
}
