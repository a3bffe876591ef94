// Whether the items of a group reach each collective together. The walk notes how values and
// control flow; once all functions are known, whatever may differ between items is followed along
// those flows. The order of statements is ignored, so a variable differs if any of its values may.
#include "compiler/walker.h"

#define SAME_FOR_ALL                                                                               \
  "ka_group_reduce ka_group_broadcast ka_subgroup_reduce ka_any ka_all ka_ballot ka_len ka_dim "   \
  "sizeof vec_step"

enum {
  IF_NATIVE = KA_VARIES_BY_DATA << 1, // between sub-groups, unless they are emulated
  BETWEEN_SUBGROUPS = KA_VARIES_BY_SUBGROUP | KA_VARIES_IF_PARTIAL,
  MOST_ROUNDS = 64,
};

typedef enum { VALUE, OPERAND, CONDITION, JUMP } flow_kind;

// What differs in the tokens `from` comes to differ in `into`, or to part the items in `region`.
typedef struct ka_flow {
  flow_kind kind;
  ka_span from, region;
  unsigned *into;
  ka_condition test;  // the running kernel can test only a CONDITION
  unsigned decides;   // the kinds of collective that depend on a CONDITION or a JUMP
  unsigned passed_on; // so far
} ka_flow;

static bool is_followed(const ka_unit *unit, const ka_function *function) {
  return function->reached && function->uses & KA_USES_COLLECTIVE && !unit->source->embedded;
}

static void add_flow(ka_walker *w, ka_flow flow) {
  if (is_followed(w->unit, w->definition->function) && flow.from.begin < flow.from.end)
    KA_APPEND(&w->unit->job, w->unit->flows, w->unit->flow_count, flow);
}

void ka_note_value(ka_walker *w, ka_span from, unsigned *into) {
  add_flow(w, (ka_flow){VALUE, from, .into = into});
}

// Local and global memory hold one value for the whole group, whichever item stored it.
void ka_note_store(ka_walker *w, ka_symbol *variable, int at, ka_span from) {
  if (variable->type.space == KA_SPACE_PRIVATE ||
      (variable->type.pointers && !ka_reads(w->unit, at + 1, "[ ->")))
    ka_note_value(w, from, &variable->differs);
}

void ka_note_operand(ka_walker *w, ka_span from, ka_span region) {
  add_flow(w, (ka_flow){OPERAND, from, .region = region});
}

void ka_note_condition(ka_walker *w, ka_condition test, ka_span region) {
  add_flow(w, (ka_flow){CONDITION, {test.begin, test.end}, region, .test = test});
}

void ka_note_skip(ka_walker *w, int jump, ka_span region) {
  add_flow(w, (ka_flow){JUMP, {jump, jump + 1}, .region = region});
}

// A jump that skips a collective must be taken by all items or by none, so the conditions around it
// decide on that collective too.
static void find_decisions(ka_unit *unit) {
  for (bool changed = true; changed;) {
    changed = false;
    for (int i = 0; i < unit->flow_count; i++) {
      ka_flow *flow = &unit->flows[i];
      if (flow->kind != CONDITION && flow->kind != JUMP) continue;
      const unsigned known = flow->decides;
      for (int at = flow->region.begin; at < flow->region.end; at++) {
        if (flow->decides & KA_USES_BARRIER) break;
        flow->decides |= unit->notes[at].joint;
      }
      unit->notes[flow->from.begin].joint |= flow->decides;
      changed |= flow->decides != known;
    }
  }
}

static unsigned name_differs(const ka_unit *unit, int at) {
  const ka_symbol *symbol = unit->notes[at].named;
  if (symbol) return symbol->differs | (symbol->argument ? *symbol->argument : 0);
  if (!ka_reads(unit, at + 1, "(")) return 0;
  const ka_builtin *builtin = ka_builtin_at(unit, at);
  const unsigned uses = ka_uses_at(unit, at);
  if (!builtin) return uses & (KA_USES_CONTEXT | KA_USES_ATOMIC) ? KA_VARIES_BY_DATA : 0;
  const bool is_own = uses & KA_USES_ATOMIC || strstr(unit->tokens.at[at].word->text, "_scan") ||
                      ka_reads(unit, at, "get_sub_group_local_id");
  return is_own ? KA_VARIES_BY_DATA : builtin->varies;
}

static unsigned value_differs(const ka_unit *unit, int at, int end) {
  unsigned differs = 0;
  while (at < end) {
    const bool is_name = unit->tokens.at[at].kind == KA_TOKEN_NAME;
    const ka_function *helper = unit->notes[at].is_collective ? ka_function_at(unit, at) : NULL;
    if (is_name) differs |= helper ? helper->result : name_differs(unit, at);
    at = helper || (is_name && ka_reads(unit, at, SAME_FOR_ALL)) ? ka_after(unit, at + 1) : at + 1;
  }
  return differs;
}

// A condition that is tested parts no items; around shuffles alone, it may still part sub-groups.
static unsigned flow_differs(const ka_unit *unit, const ka_flow *flow) {
  const unsigned differs = value_differs(unit, flow->from.begin, flow->from.end);
  if (flow->kind != CONDITION || !flow->decides)
    return unit->notes[flow->from.begin].parted | differs;
  return differs && !(flow->decides & KA_USES_BARRIER) ? IF_NATIVE : 0;
}

// Returns whether anything changed.
static bool pass_on(ka_unit *unit, ka_flow *flow, unsigned differs) {
  if (!(differs & ~flow->passed_on)) return false;
  flow->passed_on |= differs;
  if (flow->into) *flow->into |= differs;
  for (int at = flow->region.begin; at < flow->region.end; at++) unit->notes[at].parted |= differs;
  return true;
}

// Past the limit on rounds, every variable is taken to differ.
static void follow_flows(ka_unit *unit) {
  for (int round = 0, changed = true; changed; round++) {
    changed = false;
    for (int i = 0; i < unit->flow_count; i++) {
      ka_flow *flow = &unit->flows[i];
      const bool gives_up = round == MOST_ROUNDS && flow->into;
      changed |= pass_on(unit, flow, gives_up ? ~0u : flow_differs(unit, flow));
    }
  }
}

// A group that parts ways around a barrier hangs or goes wrong in silence. Whether it does often
// depends on the arguments, as with `i < n`, so the running kernel tests that its items agree.
static void add_test(ka_unit *unit, const ka_flow *flow) {
  const ka_condition test = flow->test;
  const bool has_barrier = flow->decides & KA_USES_BARRIER;
  // An emulated sub-group under such a branch is the whole group, or the launch is refused.
  const unsigned harmless = has_barrier ? 0 : IF_NATIVE | (test.varies & BETWEEN_SUBGROUPS);
  if (!((test.varies | value_differs(unit, test.begin, test.end)) & ~harmless)) return;
  unit->notes[test.begin - 1].role = KA_ROLE_AGREED;
  ka_add_site(unit, (ka_site){KA_ROLE_AGREED, test.begin - 1, .begin = test.begin, test.end,
                              .only_if_emulated = !has_barrier, .is_switch = test.is_switch,
                              .leaves = test.leaves});
}

static void check_call(ka_unit *unit, int at) {
  const unsigned parted = unit->notes[at].parted, uses = parted ? ka_uses_at(unit, at) : 0;
  if (uses & KA_USES_BARRIER)
    ka_refuse(
        unit, at,
        "every item of the group must reach %s, but here a `?:`, `&&` or `||` decides that, on a "
        "value that may differ between items; use an `if` around it, which the kernel can test",
        unit->tokens.at[at].word->text);
  if (uses & KA_USES_SHUFFLE && parted & ~(unsigned)(BETWEEN_SUBGROUPS | IF_NATIVE) &&
      !unit->lane_shuffle.file)
    unit->lane_shuffle = unit->tokens.at[at].place;
}

void ka_check_agreement(ka_unit *unit) {
  if (!is_followed(unit, unit->kernel->function)) return;
  find_decisions(unit);
  follow_flows(unit);
  for (int i = 0; i < unit->flow_count; i++)
    if (unit->flows[i].kind == CONDITION && unit->flows[i].decides) add_test(unit, &unit->flows[i]);
  for (int at = 0; at < unit->tokens.count; at++)
    if (ka_reads(unit, at + 1, "(")) check_call(unit, at);
}
