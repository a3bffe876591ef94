// What each jump skips or repeats: there the items that take it part from those that do not.
#include "compiler/walker.h"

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

static bool jumps_into(const ka_walker *w, int at, ka_span span) {
  const int label = ka_reads(w->unit, at, "goto") ? label_of(w, at) : 0;
  return label >= span.begin && label < span.end;
}

// The statements before `end` that an item would come to, but for the jump. They leave out the
// other branches of an `if` around it, and end where all that remain surely take such a jump too.
static void note_rest(ka_walker *w, int jump, int end) {
  const ka_unit *unit = w->unit;
  const ka_word *keyword = ka_reads(unit, jump, "goto") ? NULL : unit->tokens.at[jump].word;
  int first = ka_find(unit, jump, end, ";"), at = first;
  for (int next; at < end && unit->tokens.at[at].word != keyword; at = next) {
    next = unit->notes[at].after > at ? unit->notes[at].after : at + 1;
    if (ka_reads(unit, at, "else")) {
      ka_note_skip(w, jump, (ka_span){first, at});
      first = next;
    } else if (keyword && ka_holds_any(unit, at, next, KA_JUMPS)) {
      keyword = NULL;
    }
  }
  ka_note_skip(w, jump, (ka_span){first, at < end ? at : end});
}

void ka_note_jump(ka_walker *w, int at) {
  if (!ka_has_collectives(w)) return;
  KA_APPEND(&w->unit->job, w->open_jumps, w->open_jump_count, at);
  if (!ka_reads(w->unit, at, "goto")) return;
  const int to = label_of(w, at);
  ka_note_skip(w, at, to > at ? (ka_span){at, to} : (ka_span){to, at});
}

void ka_close_jumps(ka_walker *w, int first, ka_span statement, int body_end, bool is_switch) {
  int kept = first;
  for (int i = first; i < w->open_jump_count; i++) {
    const int at = w->open_jumps[i];
    if (jumps_into(w, at, statement)) continue;
    const bool continues = ka_reads(w->unit, at, "continue");
    if (is_switch || continues)
      note_rest(w, at, body_end);
    else
      ka_note_skip(w, at, statement); // the start of the loop's later turns too
    if (continues ? is_switch : !ka_reads(w->unit, at, "break"))
      w->open_jumps[kept++] = at;
    else
      w->unit->notes[at].home = statement.begin;
  }
  w->open_jump_count = kept;
}

void ka_close_returns(ka_walker *w) {
  for (int i = 0; i < w->open_jump_count; i++)
    if (ka_reads(w->unit, w->open_jumps[i], "return"))
      note_rest(w, w->open_jumps[i], w->definition->end);
}
