// What each jump skips or repeats: there the items that take it part from those that do not.
#include "compiler/walker.h"

static bool matters(const ka_walker *w) {
  return w->definition->function->uses & KA_USES_COLLECTIVE;
}

// Where the `goto` at `at` lands, or the function's end if it names no label.
static int label_of(const ka_walker *w, int at) {
  const ka_unit *unit = w->unit;
  const ka_word *name = ka_token_at(unit, at + 1)->word;
  int label = w->definition->body;
  while (label < w->definition->end &&
         !(unit->tokens.at[label].word == name && ka_reads(unit, label + 1, ":") &&
           ka_reads(unit, label - 1, "; { } : ) else")))
    label++;
  return label;
}

bool ka_jumps_into(const ka_walker *w, int at, ka_span span) {
  const int label = matters(w) && ka_reads(w->unit, at, "goto") ? label_of(w, at) : 0;
  return label >= span.begin && label < span.end;
}

static void note_region(ka_walker *w, int jump, ka_span region) {
  ka_note_control(w, (ka_span){jump, jump + 1}, region);
}

void ka_note_jump(ka_walker *w, int at) {
  if (!matters(w)) return;
  KA_APPEND(&w->unit->job, w->open_jumps, w->open_jump_count, at);
  if (ka_reads(w->unit, at, "break continue")) return;
  const int to = ka_reads(w->unit, at, "goto") ? label_of(w, at) : w->definition->end;
  note_region(w, at, to > at ? (ka_span){at, to} : (ka_span){to, at});
}

void ka_close_jumps(ka_walker *w, int first, ka_span statement, bool is_switch) {
  int kept = first;
  for (int i = first; i < w->open_jump_count; i++) {
    const int at = w->open_jumps[i];
    if (ka_jumps_into(w, at, statement)) continue;
    const bool continues = ka_reads(w->unit, at, "continue");
    // A jump out of a loop skips the start of its later turns too.
    note_region(w, at, is_switch || continues ? (ka_span){at, statement.end} : statement);
    if (continues ? is_switch : !ka_reads(w->unit, at, "break")) w->open_jumps[kept++] = at;
  }
  w->open_jump_count = kept;
}
