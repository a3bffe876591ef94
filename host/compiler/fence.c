// PoCL 3 miscompiles a stretch between barriers that holds both a branch on the item and a choice
// of the next barrier. So each statement that makes such a choice is fenced in, as is each way
// through it: it starts and ends with a barrier. Items that jump out of it on their own make a
// detour past the last one, with `ka_leaving` to say how they go on from there.
// A tested condition has barriers too, so which statements choose is known only after the walk.
#include "compiler/walker.h"

static const char *const PLAIN_JUMPS[] = {NULL, "break", "continue", "return"};
enum { JUMP_KINDS = sizeof PLAIN_JUMPS / sizeof *PLAIN_JUMPS };

void ka_offer_fence(ka_walker *w, ka_fence fence) {
  fence.body = w->definition->body;
  if (ka_has_collectives(w) && fence.inside.begin < fence.inside.end)
    KA_APPEND(&w->unit->job, w->unit->fences, w->unit->fence_count, fence);
}

void ka_offer_case_fence(ka_walker *w, ka_span statement) {
  if (statement.end <= w->cases.end)
    ka_offer_fence(w, (ka_fence){statement, w->cases, .is_in_switch = true});
}

static const char *keep_text(ka_unit *unit) {
  return ka_job_copy(&unit->job, ka_job_buffered(&unit->job), unit->job.buffer.length);
}

// Whether the token is a jump out of the statement that only some items may take. The library's own
// kernels are not followed, so any of their jumps may be.
static bool parts_at(const ka_unit *unit, int at, ka_span statement) {
  return ka_reads(unit, at, KA_JUMPS) && unit->notes[at].home <= statement.begin &&
         (unit->notes[at].parted || unit->source->embedded);
}

// Its place in PLAIN_JUMPS, or 0 if it can make no detour.
static int kind_of_jump(const ka_unit *unit, int at) {
  int kind = ka_reads(unit, at + 1, ";") && !unit->source->embedded ? JUMP_KINDS - 1 : 0;
  while (kind && !ka_reads(unit, at, PLAIN_JUMPS[kind])) kind--;
  return kind;
}

static bool can_be_closed(const ka_unit *unit, ka_span statement) {
  for (int at = statement.begin; at < statement.end; at++)
    if (parts_at(unit, at, statement) && !kind_of_jump(unit, at)) return false;
  return true;
}

// Whether a jump may have taken some items away since the last `break` that no item gets past.
static bool is_reached_by_some(const ka_unit *unit, int spot, ka_span cases) {
  int first = cases.begin + 1;
  for (int at = first; (at = ka_find(unit, at, spot, "break")) < spot; at++)
    if (ka_reads(unit, at - 1, "; } :") && !unit->notes[at].parted) first = at + 1;
  while (first <= spot && !parts_at(unit, first, cases)) first++;
  return first <= spot;
}

// Matching no case is a way through the `switch` too.
static const char *case_ending(ka_unit *unit, const ka_fence *fence) {
  const ka_span cases = fence->choice;
  const int first = fence->inside.begin;
  if (unit->source->embedded) return NULL;
  if (is_reached_by_some(unit, first, cases)) {
    if (unit->notes[first].parted && ka_reads(unit, first - 1, ":"))
      ka_refuse(unit, first,
                "only some items may fall through to this case, which PoCL miscompiles in a "
                "`switch` with a barrier; end the case before it with `break`");
    return NULL;
  }
  const bool adds_default =
      fence->inside.end == cases.end && !ka_holds_any(unit, cases.begin, cases.end, "default");
  return adds_default ? " break; default: KA_FENCE }" : " }";
}

// Returns the text that closes the fence, or NULL if there can be none. Those around it must have
// been planned.
static const char *plan_ending(ka_unit *unit, const ka_fence *fence) {
  if (fence->is_in_switch) return case_ending(unit, fence);
  if (!can_be_closed(unit, fence->inside)) return " }";
  const int label = (int)(fence - unit->fences);
  const char *onward[JUMP_KINDS] = {0};
  bool has_detours = false;
  for (int at = fence->inside.begin; at < fence->inside.end; at++) {
    if (!parts_at(unit, at, fence->inside)) continue;
    const int kind = kind_of_jump(unit, at);
    onward[kind] = unit->notes[at].detour ? unit->notes[at].detour : PLAIN_JUMPS[kind];
    ka_text_format(ka_job_buffer(&unit->job), "{ ka_leaving = %d; goto ka_fence%d; }", kind, label);
    unit->notes[at].detour = keep_text(unit);
    has_detours = true;
  }
  if (!has_detours) return " KA_FENCE }";
  unit->notes[fence->body + 1].begins_detours = true;
  ka_text *text = ka_job_buffer(&unit->job);
  ka_text_format(text, " ka_fence%d: KA_FENCE", label);
  for (int kind = 1; kind < JUMP_KINDS; kind++)
    if (onward[kind])
      ka_text_format(text, " if (ka_leaving == %d) { ka_leaving = 0; %s; }", kind, onward[kind]);
  ka_text_put(text, " }");
  return keep_text(unit);
}

static void place(ka_unit *unit, const ka_fence *fence) {
  unit->notes[fence->inside.begin].fences++;
  const char **suffix = &unit->notes[fence->inside.end - 1].fence_end;
  ka_text_format(ka_job_buffer(&unit->job), "%s%s%s", *suffix ? *suffix : "", fence->ending,
                 fence->adds_else ? " else { KA_FENCE }" : "");
  *suffix = keep_text(unit);
}

void ka_place_fences(ka_unit *unit) {
  if (!unit->fence_count || !unit->target->seals_regions) return;
  int *before = ka_job_alloc(&unit->job, (size_t)(unit->tokens.count + 2) * sizeof *before);
  for (int at = 0; at <= unit->tokens.count; at++)
    before[at + 1] =
        before[at] + (unit->notes[at].is_collective || unit->notes[at].role == KA_ROLE_AGREED);
  for (int i = unit->fence_count; i-- > 0;) {
    ka_fence *fence = &unit->fences[i];
    if (before[fence->choice.end] > before[fence->choice.begin])
      fence->ending = plan_ending(unit, fence);
  }
  for (int i = 0; i < unit->fence_count; i++)
    if (unit->fences[i].ending) place(unit, &unit->fences[i]);
}
