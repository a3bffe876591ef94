// The user's tokens, written out with checks around accesses and the prelude's names filled in.
#include "compiler/writer.h"

void ka_write_line(ka_writer *w, ka_place place) {
  const ka_text *text = &w->out->text;
  KA_WRITE(w, "\n%*s", 2 * w->indent, "");
  for (; w->counted < text->length; w->counted++) w->line += text->data[w->counted] == '\n';
  ka_origin origin = {w->line, place};
  ka_text_add(&w->out->origins, &origin, sizeof origin);
  w->place = place;
}

// Macro expansion can set tokens side by side that would read as one.
static bool needs_space(const ka_text *text, const ka_token *token) {
  const char last = ka_text_string(text)[text->length ? text->length - 1 : 0],
             *next = token->word->text;
  if (last == ' ' || last == '\n') return false;
  if (token->spaced) return true;
  if (strchr("()[]{},;", last) || strchr("()[]{},;", *next)) return false;
  return !(last == '.' && token->kind == KA_TOKEN_NAME) && !(*next == '.' && last > '9');
}

// Moves to where the token at `at` belongs.
static void begin_token(ka_writer *w, int at) {
  const ka_token *token = &w->unit->tokens.at[at];
  w->indent -= ka_is(token, "}");
  if (token->place.file != w->place.file || token->place.line != w->place.line ||
      token->kind == KA_TOKEN_PRAGMA)
    ka_write_line(w, token->place);
  else if (needs_space(&w->out->text, token))
    KA_WRITE(w, " ");
  w->indent += ka_is(token, "{");
}

void ka_write_hidden(ka_writer *w, ka_hidden hidden) {
  static const char *const names[] = {"offset", "length", "dim",         "stride",
                                      "sink",   "range",  "first_group", "stretch",
                                      "faults", "tag",    "address"};
  ka_hidden_kind kind = hidden.kind;
  KA_WRITE(w, "ka_%s", names[kind]);
  if (kind == KA_HIDDEN_DIM || kind == KA_HIDDEN_STRIDE || kind == KA_HIDDEN_RANGE ||
      kind == KA_HIDDEN_FIRST_GROUP)
    KA_WRITE(w, "%d", hidden.axis);
  if (kind <= KA_HIDDEN_SINK) KA_WRITE(w, "_%s", w->unit->parameters[hidden.parameter].name);
}

static void write_hidden_of(ka_writer *w, ka_hidden_kind kind, const ka_symbol *array, int axis) {
  ka_write_hidden(w, (ka_hidden){(uint8_t)kind, (uint8_t)array->parameter, (uint8_t)axis});
}

static void write_first_element(ka_writer *w, const ka_symbol *array, int depth) {
  KA_WRITE(w, "%s", array->word->text);
  for (int d = 0; d < depth; d++) KA_WRITE(w, "[0]");
}

// How many parts at depth `inner` fit in one at depth `outer`, of an array declared with sizes.
static void write_declared_length(ka_writer *w, const ka_symbol *array, int outer, int inner) {
  KA_WRITE(w, "(ka_int)(sizeof ");
  write_first_element(w, array, outer);
  KA_WRITE(w, " / sizeof ");
  write_first_element(w, array, inner);
  KA_WRITE(w, ")");
}

void ka_write_length(ka_writer *w, const ka_site *site) {
  if (site->array->rank)
    write_declared_length(w, site->array, site->axis, site->axis + 1);
  else
    write_hidden_of(w, site->role == KA_ROLE_AT ? KA_HIDDEN_DIM : KA_HIDDEN_LENGTH, site->array,
                    site->axis);
}

static bool is_live(const ka_writer *w, int site) {
  return site && ka_site_is_live(&w->unit->sites[site], w->variant);
}

static bool is_covered(const ka_writer *w, int site) {
  return w->unit->sites[site].counted && w->variant->layout == KA_LAYOUT_SWEPT && is_live(w, site);
}

static void write_index(ka_writer *w, int site, int at, int end) {
  if (is_live(w, site)) {
    KA_WRITE(w, "KA_CHECK(%d, ", site);
    if (w->plan->probes && w->unit->sites[site].is_affine)
      KA_WRITE(w, "!ka_sure, ");
    else if (is_covered(w, site))
      KA_WRITE(w, "!ka_covered, ");
    else
      KA_WRITE(w, "true, ");
    ka_write_length(w, &w->unit->sites[site]);
    KA_WRITE(w, ", ");
  }
  ka_write_tokens(w, at, end);
  if (is_live(w, site)) KA_WRITE(w, ")");
}

static void write_sink(ka_writer *w, const ka_symbol *array) {
  const char *name = array->word->text;
  if (array->type.space == KA_SPACE_GLOBAL)
    KA_WRITE(w, "KA_GLOBAL_SINK");
  else if (array->type.space == KA_SPACE_CONSTANT || (array->rank && w->variant->crowded))
    KA_WRITE(w, "%s", name); // it can only be read, or there is nowhere else
  else if (array->rank)
    KA_WRITE(w, "&ka_sink_%s", name);
  else
    KA_WRITE(w, "%s + ka_sink_%s", name, name);
}

// Each of these three writes the construct at `at`, and returns the position after it.
static int write_subscripts(ka_writer *w, int at) {
  const ka_note *note = &w->unit->notes[at++];
  for (int axis = 0; axis == 0 || axis < note->symbol->rank; axis++, at = ka_after(w->unit, at)) {
    KA_WRITE(w, "[");
    write_index(w, note->site ? note->site + axis : 0, at + 1, w->unit->notes[at].match);
    KA_WRITE(w, "]");
  }
  return at;
}

static int write_strided(ka_writer *w, int at) {
  const ka_unit *unit = w->unit;
  const ka_note *note = &unit->notes[at];
  const int position = note->symbol->parameter, rank = unit->parameters[position].rank;
  int close = unit->notes[at + 1].match, comma = ka_find(unit, at + 2, close, ",");
  KA_WRITE(w, "[");
  for (int axis = 0; axis < rank; axis++) {
    int first = comma + 1;
    comma = ka_find(unit, first, close, ",");
    KA_WRITE(w, axis ? " + (ka_int)(" : "(ka_int)(");
    write_index(w, note->site ? note->site + axis : 0, first, comma);
    KA_WRITE(w, ")");
    if (axis == rank - w->variant->bindings[position].dense) break;
    KA_WRITE(w, " * ");
    write_hidden_of(w, KA_HIDDEN_STRIDE, note->symbol, axis);
  }
  KA_WRITE(w, "]");
  return close + 1;
}

static int write_access(ka_writer *w, int at) {
  const ka_note *note = &w->unit->notes[at];
  bool sinks = ka_uses_sinks(w->unit) && is_live(w, note->site);
  if (sinks) {
    KA_WRITE(w, "KA_OR_SINK(");
    write_sink(w, note->symbol);
    KA_WRITE(w, ", ");
  }
  KA_WRITE(w, "%s", note->symbol->word->text);
  at = note->role == KA_ROLE_AT ? write_strided(w, at) : write_subscripts(w, at);
  if (sinks) KA_WRITE(w, ")");
  return at;
}

static void write_dim(ka_writer *w, const ka_symbol *array, int at, int end) {
  KA_WRITE(w, "({ const int ka_axis = (");
  ka_write_tokens(w, at, end);
  KA_WRITE(w, "); ");
  for (int d = 0; d < w->variant->bindings[array->parameter].ndim; d++) {
    KA_WRITE(w, "ka_axis == %d ? ", d);
    write_hidden_of(w, KA_HIDDEN_DIM, array, d);
    KA_WRITE(w, " : ");
  }
  KA_WRITE(w, "(ka_int)1; })");
}

static int write_prelude_call(ka_writer *w, int at) {
  const ka_note *note = &w->unit->notes[at];
  const ka_symbol *array = note->symbol;
  int close = w->unit->notes[at + 1].match;
  if (note->role == KA_ROLE_DIM) {
    write_dim(w, array, ka_find(w->unit, at + 2, close, ",") + 1, close);
  } else if (note->role == KA_ROLE_LEN) {
    if (array->rank)
      write_declared_length(w, array, 0, array->rank);
    else
      write_hidden_of(w, KA_HIDDEN_LENGTH, array, 0);
  } else {
    const char *assertion = w->definition == w->unit->kernel ? "KA_ASSERT" : "KA_ASSERT_IN_HELPER";
    KA_WRITE(w, "%s(%d, ", note->role == KA_ROLE_REPORT ? "KA_REPORT" : assertion, note->site);
    ka_write_tokens(w, at + 2, close);
    KA_WRITE(w, ")");
  }
  return close + 1;
}

// After a declaration: a sink for each checked local array.
static void write_local_sinks(ka_writer *w, const ka_note *note) {
  if (!w->variant->checked || w->variant->crowded || !ka_uses_sinks(w->unit)) return;
  const ka_symbol *symbol = note->symbol;
  for (int i = 0; i < note->count; i++, symbol = symbol->previous) {
    if (!symbol->accessed) continue;
    KA_WRITE(w, " __typeof__(");
    write_first_element(w, symbol, symbol->rank);
    KA_WRITE(w, ") ka_sink_%s;", symbol->word->text);
  }
}

// After a declaration: a limit on the private data in scope, whose copies for a whole group share
// one thread's stack on a CPU.
static void write_private_limit(ka_writer *w, int at) {
  if (!w->unit->target->stacks_groups && !w->plan->callable) return;
  const ka_note *note = &w->unit->notes[at];
  const size_t limit = w->unit->target->private_limit / (size_t)ka_variant_group_size(w->variant);
  const ka_symbol *symbol = note->symbol, *named = NULL;
  for (int i = 0; i < note->count; i++, symbol = symbol->previous) {
    if (!ka_is_bulky(symbol)) continue;
    if (!named) KA_WRITE(w, " enum { ka_held%d = 0", at);
    KA_WRITE(w, " + sizeof %s", symbol->word->text);
    named = symbol;
  }
  if (!named) return;
  if (note->earlier) KA_WRITE(w, " + ka_held%d", note->earlier);
  KA_WRITE(w,
           " }; _Static_assert(ka_held%d <= %zu, \"'%s' takes private memory past the limit of %zu "
           "bytes an item; use a global array or a smaller group\");",
           at, limit, named->word->text, limit);
}

static int write_widened_arguments(ka_writer *w, int open) {
  int close = w->unit->notes[open].match;
  KA_WRITE(w, "(");
  for (int at = open + 1, end; at < close; at = end + 1) {
    end = ka_find(w->unit, at, close, ",");
    KA_WRITE(w, w->unit->tokens.at[at].kind == KA_TOKEN_QUOTED ? "" : "KA_WIDEN");
    KA_WRITE(w, "(");
    ka_write_tokens(w, at, end);
    KA_WRITE(w, end < close ? "), " : ")");
  }
  KA_WRITE(w, ")");
  return close + 1;
}

// A helper that uses the prelude without declaring KA_CONTEXT is given it.
static int write_context(ka_writer *w, int name) {
  int first = name + 2, close = w->unit->notes[name + 1].match;
  bool declares = w->definition && name == w->definition->name;
  first += declares && first + 1 == close && ka_reads(w->unit, first, "void");
  KA_WRITE(w, "(%s%s", declares ? "KA_CONTEXT" : "ka_context", first < close ? ", " : "");
  return first;
}

static int write_agreed(ka_writer *w, int number) {
  const ka_site *site = &w->unit->sites[number];
  const char *form = site->is_switch ? "CASE" : site->leaves ? "EXIT" : "ENTRY";
  KA_WRITE(w, "KA_AGREED_%s(%d, (", form, number);
  ka_write_tokens(w, site->begin, site->end);
  KA_WRITE(w, "))");
  return site->end;
}

// From the end of a counted loop's declaration to the end of its test.
static int write_counted(ka_writer *w, int at) {
  const ka_counted *counted = w->unit->notes[at].counted;
  const char *counter = w->unit->tokens.at[counted->test].word->text;
  int covered = 0;
  for (int site = counted->first_site; site < counted->end_site; site++) {
    if (!is_covered(w, site)) continue;
    if (!covered++) KA_WRITE(w, ", KA_COUNTED_START(%s); KA_COUNTED_TEST(%s, ", counter, counter);
    KA_WRITE(w, "KA_COUNTED_WITHIN(");
    ka_write_length(w, &w->unit->sites[site]);
    KA_WRITE(w, ") ");
  }
  KA_WRITE(w, covered ? "," : ";");
  if (!covered) return at + 1;
  ka_write_tokens(w, counted->test + 2, counted->step - 1);
  KA_WRITE(w, ")");
  return counted->step - 1;
}

static int write_plain(ka_writer *w, int at) {
  const ka_unit *unit = w->unit;
  const ka_token *token = &unit->tokens.at[at];
  const ka_builtin *builtin = ka_builtin_at(unit, at);
  const ka_function *function = ka_function_at(unit, at);
  unsigned uses = builtin ? builtin->uses : 0;
  if (ka_is_among(token, "kernel __kernel")) return at + 1; // another kernel, called as a function
  if (unit->notes[at].detour) {
    KA_WRITE(w, "%s", unit->notes[at].detour);
    return at + 2;
  }
  if (unit->notes[at].loop && !unit->notes[at].loop->has_hint &&
      w->variant->layout == KA_LAYOUT_SWEPT)
    KA_WRITE(w, "_Pragma(\"unroll\") ");
  if (uses & KA_USES_OPENCL_IDS || (uses & KA_USES_ROUTED_MATHS && ka_routes_maths(w)) ||
      (ka_is(token, "half") && ka_renames_half(w)))
    KA_WRITE(w, "ka_");
  KA_WRITE(w, "%s", token->word->text);
  if (token->kind == KA_TOKEN_PRAGMA) w->place = (ka_place){0};
  if (unit->notes[at].role == KA_ROLE_DECLARED) {
    write_local_sinks(w, &unit->notes[at]);
    write_private_limit(w, at);
  }
  if (unit->notes[at].role == KA_ROLE_AGREED && is_live(w, unit->notes[at].site))
    return write_agreed(w, unit->notes[at].site);
  if (function && function->uses & KA_USES_CONTEXT && !function->has_context)
    return write_context(w, at);
  if (uses & KA_USES_MATHS && w->computes_half) return write_widened_arguments(w, at + 1);
  return at + 1;
}

void ka_write_tokens(ka_writer *w, int at, int end) {
  const ka_note *notes = w->unit->notes;
  while (at < end) {
    if (notes[at].begins_detours) KA_WRITE(w, "%sint ka_leaving = 0;", w->place.file ? " " : "\n");
    for (int i = 0; i < notes[at].fences; i++)
      KA_WRITE(w, "%s{ KA_FENCE", w->place.file ? " " : "\n");
    begin_token(w, at);
    switch (notes[at].role) {
    case KA_ROLE_NONE:
    case KA_ROLE_AGREED:
    case KA_ROLE_DECLARED: at = write_plain(w, at); break;
    case KA_ROLE_COUNTED: at = write_counted(w, at); break;
    case KA_ROLE_SUBSCRIPT:
    case KA_ROLE_AT: at = write_access(w, at); break;
    default: at = write_prelude_call(w, at);
    }
    if (notes[at - 1].fence_end) KA_WRITE(w, "%s", notes[at - 1].fence_end);
  }
}
