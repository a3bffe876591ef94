// Expressions: how each array is accessed, and where collectives are called.
#include "compiler/walker.h"

#define ASSIGNMENTS "= += -= *= /= %= &= |= ^= <<= >>= ++ --"

// These give one of their arguments, which may be an lvalue.
#define SELECTIONS "_Generic __builtin_choose_expr"

// What an expression does with the lvalue that stands between two positions.
typedef struct {
  bool written, addressed;
  int end; // after any members and closing parentheses
} usage;

static bool ends_operand(const ka_unit *unit, int at) {
  const ka_token *token = ka_token_at(unit, at);
  if (token->kind != KA_TOKEN_SYMBOL) return !ka_is_among(token, "return else do " KA_PREFIXES);
  if (!ka_is(token, ")")) return ka_is_among(token, "] ++ --");
  const int open = unit->notes[at].match;
  const bool is_cast = ka_reads(unit, at - 1, "* const restrict") || ka_starts_type(unit, open + 1);
  return !is_cast || ka_reads(unit, open - 1, "sizeof vec_step");
}

static usage usage_of(const ka_walker *w, int first, int end) {
  const ka_unit *unit = w->unit;
  for (;;) {
    if (ka_reads(unit, first - 1, KA_PREFIXES)) {
      first--;
    } else if (ka_reads(unit, end, ". ->")) {
      end += 2;
    } else if (ka_reads(unit, end, "[")) {
      end = ka_after(unit, end);
    } else if (ka_reads(unit, end, ")") && unit->notes[end].match == first - 1 &&
               (ka_token_at(unit, first - 2)->kind != KA_TOKEN_NAME ||
                !ends_operand(unit, first - 2))) {
      first--;
      end++;
    } else {
      break;
    }
  }
  bool addressed =
      w->selection_addressed || (ka_reads(unit, first - 1, "&") && !ends_operand(unit, first - 2));
  bool assigned = ka_reads(unit, end, ASSIGNMENTS) || ka_reads(unit, first - 1, "++ --") ||
                  ka_token_at(unit, first - 1)->kind == KA_TOKEN_QUOTED; // an operand of asm
  return (usage){assigned || addressed || w->selection_written, addressed, end};
}

static ka_parameter *parameter_of(ka_unit *unit, const ka_symbol *symbol) {
  return symbol->parameter >= 0 ? &unit->parameters[symbol->parameter] : NULL;
}

static void derive(ka_unit *unit, ka_symbol *array, int at) {
  if (!array->derived.file) array->derived = unit->tokens.at[at].place;
  ka_parameter *parameter = parameter_of(unit, array);
  if (parameter) parameter->written = parameter->flat = true;
}

// A cast to 32 bits keeps the index only in a range that fits them, which the launch sees to.
bool ka_is_index(ka_unit *unit, int at, int end, const ka_symbol **alias) {
  bool narrows = false;
  while (at < end && ka_reads(unit, at, "(")) {
    if (ka_after(unit, at) == end) {
      at++, end--;
    } else if (ka_after(unit, at) == at + 3 &&
               ka_reads(unit, at + 1, "int uint unsigned long ulong size_t ka_int")) {
      narrows |= ka_reads(unit, at + 1, "int uint unsigned");
      at += 3;
    } else {
      break;
    }
  }
  const ka_symbol *symbol = ka_token_at(unit, at)->word->symbol;
  *alias = end - at == 1 && symbol && symbol->is_index ? symbol : NULL;
  const bool is_index =
      *alias || (end - at == 3 && ka_reads(unit, at, "ka_index") && ka_builtin_at(unit, at));
  unit->narrow_index |= is_index && narrows;
  return is_index;
}

void ka_add_site(ka_unit *unit, ka_site site) {
  if (unit->site_count > KA_MAX_SITES)
    ka_refuse(unit, site.token, "the kernel has more than the limit of %d checked accesses",
              KA_MAX_SITES);
  if (!unit->notes[site.token].site) unit->notes[site.token].site = unit->site_count;
  if (site.array) site.array->accessed = true;
  KA_APPEND(&unit->job, unit->sites, unit->site_count, site);
}

// Notes an access that ends before `end`, and returns whether it can be checked: an address
// cannot, unless it goes straight to an atomic.
static bool note_access(ka_walker *w, ka_role role, ka_symbol *array, int at, int end) {
  ka_unit *unit = w->unit;
  usage use = usage_of(w, at, end);
  ka_parameter *parameter = parameter_of(unit, array);
  if (parameter) parameter->written |= use.written;
  unit->notes[at].role = role;
  unit->notes[at].symbol = array;
  while (use.end < w->atomic_target && ka_reads(unit, use.end, ")")) use.end++;
  if (!use.addressed || use.end == w->atomic_target) return true;
  derive(unit, array, at);
  return false;
}

// How a value varies that is loaded from a place, or returned for arguments, that vary so.
static unsigned through_data(unsigned varies) {
  return varies ? KA_VARIES_BY_DATA : 0;
}

// An array's name. Returns the position after its subscripts.
static int walk_array(ka_walker *w, ka_symbol *array, int at, unsigned *varies) {
  ka_unit *unit = w->unit;
  int rank = array->rank ? array->rank : 1, end = at + 1, given = 0;
  for (; given < rank && ka_reads(unit, end, "["); given++) end = ka_after(unit, end);
  if (given < rank) {
    bool dereferenced = ka_reads(unit, at - 1, "*") || ka_reads(unit, at + 1, "-> [");
    const bool moves =
        dereferenced ? ka_reads(unit, at + 1, "++ --") : usage_of(w, at, end).written;
    array->modified |= moves;
    if (moves) ka_note_store(w, array, at, w->whole);
    derive(unit, array, at);
  } else if (note_access(w, KA_ROLE_SUBSCRIPT, array, at, end)) {
    for (int axis = 0, open = at + 1; axis < rank; axis++, open = ka_after(unit, open)) {
      ka_site site = {KA_ROLE_SUBSCRIPT, at, array, axis, open + 1, .end = unit->notes[open].match};
      site.is_index = ka_is_index(unit, site.begin, site.end, &site.alias);
      ka_add_site(unit, site);
    }
  }
  if (parameter_of(unit, array)) parameter_of(unit, array)->flat = true;
  for (int open = at + 1; open < end; open = ka_after(unit, open))
    *varies |= through_data(ka_walk_expression(w, open + 1, unit->notes[open].match));
  return end;
}

// The array that ka_len, ka_dim or ka_at is given.
static ka_symbol *array_argument(ka_unit *unit, int call, bool takes_local) {
  int at = call + 2, end = ka_find(unit, at, unit->notes[call + 1].match, ",");
  while (at < end && ka_reads(unit, at, "(") && ka_after(unit, at) == end) at++, end--;
  ka_symbol *array = end - at == 1 ? unit->tokens.at[at].word->symbol : NULL;
  if (array && array->guarded && array->type.base != KA_BASE_VOID &&
      (takes_local || array->type.space != KA_SPACE_LOCAL))
    return array;
  ka_refuse(unit, call,
            "%s takes the name of one of the kernel's own array parameters; a helper "
            "function must be passed what it needs",
            unit->tokens.at[call].word->text);
}

static void note_at(ka_walker *w, ka_symbol *array, int at, int count) {
  ka_unit *unit = w->unit;
  ka_parameter *parameter = parameter_of(unit, array);
  if (count == 0 || count > KA_MAX_DIMS || (parameter->rank && parameter->rank != count))
    ka_refuse(unit, at, "ka_at needs one index for each dimension of '%s', every time",
              parameter->name);
  parameter->rank = count;
  if (!note_access(w, KA_ROLE_AT, array, at, ka_after(unit, at + 1))) return;
  const int close = unit->notes[at + 1].match;
  for (int axis = 0, comma = ka_find(unit, at + 2, close, ","); axis < count; axis++) {
    const int begin = comma + 1;
    comma = ka_find(unit, begin, close, ",");
    ka_add_site(unit, (ka_site){KA_ROLE_AT, at, array, axis, begin, .end = comma});
  }
}

// ka_len, ka_dim or ka_at. Returns the position after the call.
static int walk_array_call(ka_walker *w, int at, unsigned *varies) {
  ka_unit *unit = w->unit;
  bool is_len = ka_reads(unit, at, "ka_len");
  ka_symbol *array = array_argument(unit, at, is_len);
  int close = unit->notes[at + 1].match, rest = ka_find(unit, at + 2, close, ","), count = 0;
  for (int comma = rest; comma < close; comma = ka_find(unit, comma + 1, close, ",")) count++;
  ka_parameter *parameter = parameter_of(unit, array);
  if (parameter) *(is_len ? &parameter->measured : &parameter->shaped) = true;
  if (ka_reads(unit, at, "ka_at")) {
    note_at(w, array, at, count);
  } else {
    if (count != !is_len) ka_refuse(unit, at, "expected ka_len(array) or ka_dim(array, d)");
    unit->notes[at].role = is_len ? KA_ROLE_LEN : KA_ROLE_DIM;
    unit->notes[at].symbol = array;
  }
  *varies |= through_data(ka_walk_expression(w, rest + 1, close));
  return close + 1;
}

static void keep_first(ka_place *first, ka_place place) {
  if (!first->file) *first = place;
}

static void note_collective(ka_walker *w, int at, unsigned uses) {
  ka_unit *unit = w->unit;
  w->collectives++;
  unit->notes[at].is_collective = true;
  unit->notes[at].joint = uses & KA_USES_COLLECTIVE;
  if (!w->definition->function->reached) return;
  if (w->returned) ka_refuse_early_return(w);
  ka_place place = unit->tokens.at[at].place;
  unsigned branches = w->guard.branches | w->broken | w->left;
  unsigned all = (branches | w->guard.loops) & ~KA_VARIES_BY_DATA;
  if (all & KA_VARIES_BY_ACTIVITY || (uses & KA_USES_BARRIER && branches & KA_VARIES_BY_LANE))
    ka_refuse(unit, at,
              "every item of the group must reach %s, but here it depends on %s; put the condition "
              "around the accesses instead",
              unit->tokens.at[at].word->text,
              all & KA_VARIES_BY_ACTIVITY ? "ka_active()" : "the item's place in its group");
  keep_first(&unit->collective, place);
  if (!(uses & KA_USES_SHUFFLE)) return;
  if (branches & KA_VARIES_BY_LANE) keep_first(&unit->lane_shuffle, place);
  if (all & ~KA_VARIES_IF_PARTIAL) keep_first(&unit->varying_shuffle, place);
  if (all) keep_first(&unit->partial_shuffle, place);
}

static void note_arguments(ka_walker *w, ka_function *function, int at, int close) {
  for (int position = 0, end; at < close; at = end + 1, position++) {
    end = ka_find(w->unit, at, close, ",");
    ka_note_value(w, (ka_span){at, end}, ka_argument_of(function, position));
  }
}

// Returns how the result varies.
static unsigned walk_call(ka_walker *w, int at) {
  ka_unit *unit = w->unit;
  const ka_builtin *builtin = ka_builtin_at(unit, at);
  ka_function *function = ka_function_at(unit, at);
  unsigned uses = builtin ? builtin->uses : function ? function->uses : 0;
  int close = unit->notes[at + 1].match, outer_target = w->atomic_target;
  if (builtin && uses & KA_USES_ATOMIC) w->atomic_target = ka_find(unit, at + 2, close, ",");
  if (builtin && ka_reads(unit, at, "ka_assert ka_report_index")) {
    unit->notes[at].role = ka_reads(unit, at, "ka_assert") ? KA_ROLE_ASSERT : KA_ROLE_REPORT;
    ka_add_site(unit, (ka_site){unit->notes[at].role, .token = at});
  }
  unsigned varies = ka_walk_expression(w, at + 2, close);
  w->atomic_target = outer_target;
  if (uses & KA_USES_COLLECTIVE) note_collective(w, at, uses);
  if (function && uses & KA_USES_COLLECTIVE) note_arguments(w, function, at + 2, close);
  if (function) return through_data(varies | (uses & KA_USES_CONTEXT));
  if (uses & KA_USES_COLLECTIVE) varies = 0;
  return builtin ? varies | builtin->varies : varies;
}

// Any name within may be the one chosen, so each is used as the whole is.
static unsigned walk_selection(ka_walker *w, int at) {
  const usage use = usage_of(w, at, ka_after(w->unit, at + 1));
  const bool was_written = w->selection_written, was_addressed = w->selection_addressed;
  w->selection_written = use.written, w->selection_addressed = use.addressed;
  const unsigned varies = walk_call(w, at);
  w->selection_written = was_written, w->selection_addressed = was_addressed;
  return varies;
}

static void note_use(ka_walker *w, ka_symbol *variable, int at) {
  const usage use = usage_of(w, at, at + 1);
  variable->modified |= use.written;
  if (use.written) ka_note_store(w, variable, at, w->whole);
  // Anything may be stored through its address.
  const bool escapes = use.addressed || (variable->rank && !ka_reads(w->unit, at + 1, "["));
  if (escapes && variable->type.space == KA_SPACE_PRIVATE) variable->differs |= KA_VARIES_BY_DATA;
}

// A name and whatever belongs to it. Returns the position after that.
static int walk_name(ka_walker *w, int at, unsigned *varies) {
  ka_unit *unit = w->unit;
  ka_symbol *symbol = unit->tokens.at[at].word->symbol;
  bool called = ka_reads(unit, at + 1, "(");
  if (ka_reads(unit, at - 1, ". ->")) return at + 1;
  if (ka_reads(unit, at, "sizeof vec_step __typeof__ __typeof __attribute__"))
    return ka_after(unit, at + 1);
  if (called && ka_reads(unit, at, "ka_len ka_dim ka_at")) return walk_array_call(w, at, varies);
  if (called) {
    *varies |= ka_reads(unit, at, SELECTIONS) ? walk_selection(w, at) : walk_call(w, at);
    return ka_after(unit, at + 1);
  }
  if (!symbol) return at + 1;
  unit->notes[at].named = symbol;
  if (symbol->guarded) return walk_array(w, symbol, at, varies);
  unit->notes[at].symbol = symbol;
  note_use(w, symbol, at);
  *varies |= symbol->varies;
  return at + 1;
}

// Whether dividing by what starts at `at` surely cannot trap.
static bool is_safe_divisor(const ka_unit *unit, int at) {
  while (ka_reads(unit, at, "(") && ka_token_at(unit, at + 1)->kind != KA_TOKEN_NUMBER) at++;
  if (ka_reads(unit, at, "(")) return strpbrk(ka_token_at(unit, at + 1)->word->text, ".") != NULL;
  const ka_token *token = ka_token_at(unit, at);
  const ka_symbol *symbol = token->word->symbol;
  if (symbol)
    return symbol->type.base == KA_BASE_DTYPE && ka_dtype_is_float(symbol->type.dtype) &&
           ka_reads(unit, at - 1, "/ /=");
  return token->kind == KA_TOKEN_NUMBER || ka_is_among(token, "float double sqrt exp hypot");
}

unsigned ka_walk_expression(ka_walker *w, int at, int end) {
  ka_unit *unit = w->unit;
  const ka_guard outer = w->guard;
  unsigned varies = 0, operand = 0; // of the whole, and of the part since the last comma or `=`
  int unnoted = at; // where the part that no `?`, `&&` or `||` has yet followed starts
  int comma = 0;    // that ends their reach
  while (at < end) {
    const ka_token *token = &unit->tokens.at[at];
    if (token->kind == KA_TOKEN_NAME) {
      at = walk_name(w, at, &operand);
      continue;
    }
    if (ka_is(token, "(") && ka_reads(unit, at + 1, "{")) {
      ka_walk_statement(w, at + 1, unit->notes[at].match);
    } else if (ka_is_among(token, "( [ {")) {
      unsigned inner = ka_walk_expression(w, at + 1, unit->notes[at].match);
      operand |= ka_is(token, "[") ? through_data(inner) : inner;
    } else if (ka_is_among(token, "? && ||")) {
      // Such a condition is not tested as the kernel runs, so one on the item counts as differing.
      w->guard.branches |= operand | (operand & KA_VARIES_BY_ITEM ? KA_VARIES_BY_LANE : 0);
      if (comma <= at) comma = ka_find(unit, at, end, ",");
      ka_note_operand(w, (ka_span){unnoted, at}, (ka_span){at, comma});
      unnoted = at + 1;
    } else if (ka_is_among(token, ", = += -= *= |= &= ^=")) {
      if (ka_is(token, ",")) w->guard = outer;
      varies |= operand;
      operand = 0;
      unnoted = at + 1;
    } else if (ka_is_among(token, "/ % /= %=") && !is_safe_divisor(unit, at + 1)) {
      unit->uses |= KA_USES_DIVISION;
    }
    at = ka_after(unit, at);
  }
  w->guard = outer;
  return varies | operand;
}
