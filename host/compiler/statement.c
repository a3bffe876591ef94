// Statements: scopes, declarations, and which conditions and jumps stand around a barrier.
#include "compiler/walker.h"

static bool in_kernel(const ka_walker *w) {
  return w->definition == w->unit->kernel;
}

void ka_refuse_early_return(ka_walker *w) {
  ka_refuse(w->unit, w->returned,
            "kernel '%s' may not return before a barrier or a collective, which every item of the "
            "group must reach; guard the accesses with `if (ka_active())` instead",
            w->unit->name);
}

static void add_variable(ka_unit *unit, ka_symbol *symbol) {
  unit->variables =
      ka_job_grow(&unit->job, unit->variables, unit->variable_count, sizeof(ka_symbol *));
  unit->variables[unit->variable_count++] = symbol;
}

static bool holds_any_index(const ka_ctype *type) {
  if (type->pointers || type->width != 1) return false;
  if (type->base != KA_BASE_DTYPE) return type->base == KA_BASE_INDEX;
  return type->dtype->size >= 4 && type->dtype->id <= KA_U64;
}

static void note_variable(ka_walker *w, ka_symbol *symbol) {
  if (symbol->is_type || symbol->type.pointers || !in_kernel(w)) return;
  // Only a kernel proper may declare these, so its body cannot become a swept function.
  if (symbol->type.space != KA_SPACE_PRIVATE) w->unit->uses |= KA_USES_GROUP | KA_USES_DIMS;
  symbol->guarded = symbol->type.space == KA_SPACE_LOCAL && symbol->rank;
  add_variable(w->unit, symbol);
}

// An enum's constants hide outer variables of the same names.
static void declare_constants(ka_unit *unit, int at, int end) {
  const int open = ka_find(unit, ka_find(unit, at, end, "enum"), end, "{");
  if (open == end) return;
  const int close = unit->notes[open].match;
  for (at = open + 1; at < close; at = ka_find(unit, at, close, ",") + 1)
    if (unit->tokens.at[at].kind == KA_TOKEN_NAME)
      ka_declare(unit, unit->tokens.at[at].word, &(ka_symbol){.parameter = -1});
}

static unsigned walk_whole(ka_walker *w, int at, int end) {
  const ka_span outer = w->whole;
  w->whole = (ka_span){at, end};
  const unsigned varies = ka_walk_expression(w, at, end);
  w->whole = outer;
  return varies;
}

// Returns how many names it declares.
static int walk_declaration(ka_walker *w, int at, int end) {
  ka_unit *unit = w->unit;
  ka_symbol shared;
  int count = 0;
  const int declarators = ka_read_specifiers(unit, at, end, &shared);
  declare_constants(unit, at, declarators);
  for (at = declarators; at < end; at++) {
    ka_symbol *symbol = ka_read_declarator(unit, &at, end, &shared);
    int first = at + 1;
    at = ka_find(unit, at, end, ",");
    unsigned varies = walk_whole(w, first, at);
    if (!symbol) continue;
    count++;
    const ka_symbol *alias = NULL;
    symbol->varies = varies;
    symbol->value_begin = first;
    symbol->value_end = at;
    symbol->is_index =
        holds_any_index(&symbol->type) && ka_is_index(unit, first, at, &alias) && !alias;
    ka_note_value(w, (ka_span){first, at}, &symbol->differs);
    note_variable(w, symbol);
  }
  return count;
}

// A declaration or an expression, without its `;`.
static void walk_simple(ka_walker *w, int at, int end, bool stands_alone) {
  ka_unit *unit = w->unit;
  if (at < end && ka_starts_declaration(unit, at)) {
    int count = walk_declaration(w, at, end);
    if (stands_alone && ka_reads(unit, end, ";")) {
      unit->notes[end].role = KA_ROLE_DECLARED;
      unit->notes[end].symbol = unit->symbols;
      unit->notes[end].count = count;
      unit->notes[end].earlier = w->bulk;
      for (const ka_symbol *symbol = unit->symbols; count--; symbol = symbol->previous)
        if (ka_is_bulky(symbol)) w->bulk = end;
    }
    return;
  }
  ka_symbol *target = at < end ? unit->tokens.at[at].word->symbol : NULL;
  bool assigns = target && ka_reads(unit, at + 1, "= += -= *= |= &= ^=");
  int collectives = w->collectives;
  unsigned old = assigns ? target->varies : 0;
  const bool replaces = assigns && ka_reads(unit, at + 1, "=");
  if (replaces) {
    target->modified = true;
    ka_note_store(w, target, at, (ka_span){at + 2, end});
  }
  unsigned varies = walk_whole(w, replaces ? at + 2 : at, end);
  // A collective may well leave every lane with one value, so the old differences are forgotten.
  if (assigns) target->varies = w->collectives > collectives ? varies & ~old : varies;
}

static ka_condition walk_test(ka_walker *w, int begin, int end) {
  return (ka_condition){begin, end, .varies = walk_whole(w, begin, end)};
}

static ka_condition walk_condition(ka_walker *w, int open) {
  if (!ka_reads(w->unit, open, "("))
    ka_refuse(w->unit, open - 1, "expected '(' after this keyword");
  return walk_test(w, open + 1, w->unit->notes[open].match);
}

static int walk_block(ka_walker *w, int open) {
  ka_unit *unit = w->unit;
  const ka_symbol *scope = unit->symbols;
  const int close = unit->notes[open].match, bulk = w->bulk;
  for (int at = open + 1; at < close;) at = ka_walk_statement(w, at, close);
  w->bulk = bulk;
  ka_leave_scope(unit, scope);
  return close + 1;
}

// A loop's body that makes no choice of its own is compiled right, and fences would slow each turn.
static int walk_body(ka_walker *w, int at, int end) {
  const int choices = w->choices, jumps = w->jumps;
  const ka_span body = {at, ka_walk_statement(w, at, end)};
  if (w->choices > choices || w->jumps > jumps) ka_offer_fence(w, (ka_fence){body, .choice = body});
  return body.end;
}

// A chain of `else if` is a loop here, so that its length is no nesting.
static int walk_if(ka_walker *w, int at, int end) {
  ka_unit *unit = w->unit;
  const ka_guard outer = w->guard;
  ka_span *branches = NULL;
  ka_condition *tests = NULL;
  int count = 0, test_count = 0;
  bool is_else = false;
  for (bool goes_on = true; goes_on; at += goes_on) {
    is_else = !ka_reads(unit, at, "if");
    ka_condition test = is_else ? (ka_condition){0} : walk_condition(w, at + 1);
    w->guard.branches |= test.varies;
    const int collectives = w->collectives, jumps = w->jumps;
    const int start = is_else ? at : ka_after(unit, at + 1);
    const ka_span branch = {start, ka_walk_statement(w, start, end)};
    KA_APPEND(&unit->job, branches, count, branch);
    test.leaves = w->jumps > jumps && w->collectives == collectives;
    if (!is_else) KA_APPEND(&unit->job, tests, test_count, test);
    at = branch.end;
    goes_on = !is_else && at < end && ka_reads(unit, at, "else");
  }
  w->guard = outer;
  for (int i = 0; i < test_count; i++) ka_note_condition(w, tests[i], (ka_span){tests[i].end, at});
  for (int i = 0; i < count; i++) {
    const bool adds_else = i == count - 1 && !is_else;
    ka_offer_fence(w, (ka_fence){branches[i], {branches[0].begin, at}, .adds_else = adds_else});
    if (i < count - 1) unit->notes[branches[i].end].after = at;
  }
  return at;
}

// A count's step is not walked, so that `modified` comes to say what the body does.
static ka_condition walk_for_head(ka_walker *w, int open, ka_count *count) {
  ka_unit *unit = w->unit;
  if (!ka_reads(unit, open, "(")) ka_refuse(unit, open - 1, "expected '(' after 'for'");
  int close = unit->notes[open].match, first = ka_find(unit, open + 1, close, ";");
  int second = ka_find(unit, first + 1, close, ";");
  const ka_symbol *scope = unit->symbols;
  walk_simple(w, open + 1, first, false);
  if (unit->symbols != scope && !unit->symbols->rank && holds_any_index(&unit->symbols->type))
    *count = ka_read_count(unit, unit->symbols, first + 1, second + 1, close);
  const ka_condition test = walk_test(w, first + 1, second);
  w->guard.loops |= test.varies;
  if (!count->counter) walk_whole(w, second + 1, close);
  return test;
}

static int walk_for(ka_walker *w, int at, int end, ka_condition *test) {
  const int collectives = w->collectives, exits = w->exits;
  ka_count count = {0};
  *test = walk_for_head(w, at + 1, &count);
  const int after = walk_body(w, ka_after(w->unit, at + 1), end);
  if (!count.counter) return after;
  // A jump that leaves the loop may skip a collective, and then its condition may be tested.
  const bool may_wait = w->collectives > collectives || (w->exits > exits && ka_has_collectives(w));
  if (!count.counter->modified && !may_wait && !w->unit->source->embedded)
    ka_note_loop(w->unit, count, at, after);
  count.counter->modified = true;
  return after;
}

// `for`, `while`, `do` and `switch`: whatever a `break` leaves.
static int walk_loop(ka_walker *w, int at, int end) {
  ka_unit *unit = w->unit;
  const ka_walker outer = *w;
  const ka_symbol *scope = unit->symbols;
  bool is_switch = ka_reads(unit, at, "switch");
  w->cases = (ka_span){0};
  const int body_of_do = ka_reads(unit, at, "do") ? at + 1 : 0;
  ka_condition test;
  if (ka_reads(unit, at, "for")) {
    at = walk_for(w, at, end, &test);
  } else if (body_of_do) {
    at = walk_body(w, at + 1, end);
    if (!ka_reads(unit, at, "while")) ka_refuse(unit, at - 1, "expected 'while' after this");
    test = walk_condition(w, at + 1);
    at = test.end + 1 + ka_reads(unit, test.end + 1, ";");
  } else {
    test = walk_condition(w, at + 1);
    *(is_switch ? &w->guard.branches : &w->guard.loops) |= test.varies;
    at = ka_after(unit, at + 1);
    if (is_switch) w->cases = (ka_span){at, ka_reads(unit, at, "{") ? ka_after(unit, at) : at};
    at = (is_switch ? ka_walk_statement : walk_body)(w, at, end);
  }
  const ka_span repeated = {body_of_do ? body_of_do : test.begin, at};
  ka_close_jumps(w, outer.open_jump_count, repeated, body_of_do ? test.begin : at, is_switch);
  if (is_switch) ka_offer_case_fence(w, (ka_span){at - 1, at});
  w->cases = outer.cases;
  test.is_switch = is_switch;
  ka_note_condition(w, test, is_switch ? (ka_span){test.end, at} : repeated);
  // A later turn of the loop reaches a collective that stands before the return.
  if (!is_switch && w->returned != outer.returned && w->collectives > outer.collectives)
    ka_refuse_early_return(w);
  w->guard = outer.guard;
  w->broken = outer.broken;
  if (!is_switch && w->exits == outer.exits) w->jumps = outer.jumps;
  ka_leave_scope(unit, scope);
  return at;
}

static int walk_jump(ka_walker *w, int at, int end) {
  int stop = ka_find(w->unit, at, end, ";");
  if (ka_reads(w->unit, at, "break")) ka_offer_case_fence(w, (ka_span){at, stop + 1});
  w->jumps++;
  ka_note_jump(w, at);
  w->exits += ka_reads(w->unit, at, "return goto");
  if (!ka_reads(w->unit, at, "return")) {
    w->broken |= w->guard.branches;
    return stop + 1;
  }
  walk_whole(w, at + 1, stop);
  ka_note_value(w, (ka_span){at, stop}, &w->definition->function->result);
  w->left |= w->guard.branches;
  if (in_kernel(w) && !w->returned) w->returned = at;
  return stop + 1;
}

static int skip_labels(const ka_unit *unit, int at, int end) {
  while (at < end && unit->tokens.at[at].kind == KA_TOKEN_NAME &&
         (ka_reads(unit, at, "case") || ka_reads(unit, at + 1, ":")))
    at = ka_find(unit, at, end, ":") + 1;
  return at;
}

// Passes pragmas, and attributes that belong to a loop.
static int skip_hints(const ka_unit *unit, int at, int end) {
  while (at < end && unit->tokens.at[at].kind == KA_TOKEN_PRAGMA) at++;
  while (ka_reads(unit, at, "__attribute__") &&
         ka_reads(unit, ka_after(unit, at + 1), "for while do"))
    at = ka_after(unit, at + 1);
  return skip_labels(unit, at, end);
}

static int walk_unprefixed(ka_walker *w, int at, int end) {
  ka_unit *unit = w->unit;
  if (ka_reads(unit, at, "{")) return walk_block(w, at);
  if (ka_reads(unit, at, "if")) return walk_if(w, at, end);
  if (ka_reads(unit, at, "for while do switch")) return walk_loop(w, at, end);
  if (ka_reads(unit, at, KA_JUMPS)) return walk_jump(w, at, end);
  int stop = ka_find(unit, at, end, "; if for while do switch return");
  if (!ka_reads(unit, stop, ";")) ka_refuse(unit, stop - 1, "expected ';' after this");
  walk_simple(w, at, stop, true);
  return stop + 1;
}

int ka_walk_statement(ka_walker *w, int at, int end) {
  const int start = skip_labels(w->unit, at, end), collectives = w->collectives;
  const bool opens_case = ka_reads(w->unit, at, "case default");
  at = skip_hints(w->unit, start, end);
  if (at >= end) return end;
  const bool chooses = ka_reads(w->unit, at, "if for while do switch");
  if (++w->depth > KA_MAX_NESTING)
    ka_refuse(w->unit, at, "statements nest deeper than the limit of %d", KA_MAX_NESTING);
  at = walk_unprefixed(w, at, end);
  w->depth--;
  if (at > end) at = end;
  w->unit->notes[start].after = at;
  if (chooses) ka_offer_fence(w, (ka_fence){{start, at}, .choice = {start, at}});
  if (opens_case) ka_offer_case_fence(w, (ka_span){start, at});
  w->choices += chooses && w->collectives > collectives;
  return at;
}

static const char *spell_type(ka_unit *unit, int begin, int end, const ka_symbol *symbol) {
  ka_text *text = ka_job_buffer(&unit->job);
  for (const ka_token *token = &unit->tokens.at[begin]; token < &unit->tokens.at[end]; token++)
    if (token->word != symbol->word)
      ka_text_format(text, text->length && (token->spaced || ka_is(token, "*")) ? " %s" : "%s",
                     token->word->text);
  return ka_job_copy(&unit->job, ka_job_buffered(&unit->job), text->length);
}

static void add_parameter(ka_unit *unit, int begin, int end, ka_symbol *symbol) {
  if (unit->parameter_count == KA_MAX_PARAMETERS)
    ka_refuse(unit, begin, "kernel '%s' has more than the limit of %d parameters", unit->name,
              KA_MAX_PARAMETERS);
  if (!symbol)
    ka_refuse(unit, begin, "this parameter of kernel '%s' needs a type and a name", unit->name);
  ka_ctype *type = &symbol->type;
  type->pointers += symbol->rank;
  symbol->rank = 0;
  const char *name = symbol->word->text, *spelling = spell_type(unit, begin, end, symbol);
  if (type->pointers && type->space == KA_SPACE_PRIVATE)
    ka_refuse(unit, begin, "the pointer '%s' needs an address space: write `global %s%s`", name,
              spelling, name);
  if (type->base == KA_BASE_UNKNOWN || type->pointers > 1 ||
      (type->base == KA_BASE_VOID && (!type->pointers || type->space == KA_SPACE_LOCAL)))
    ka_refuse(
        unit, begin,
        "Lua cannot pass '%s', of type `%s`: use a number or vector type, one capital letter, "
        "or a ka.struct that is listed in the `types` option",
        name, spelling);
  symbol->parameter = unit->parameter_count++;
  unit->parameters[symbol->parameter] = (ka_parameter){.name = name, spelling, *type};
  unit->declared[symbol->parameter] = (ka_declared){begin, end, symbol};
  symbol->guarded = type->pointers;
  add_variable(unit, symbol);
  if (type->space == KA_SPACE_LOCAL) unit->uses |= KA_USES_GROUP | KA_USES_DIMS;
}

void ka_walk(ka_unit *unit, const ka_definition *definition) {
  ka_walker walker = {.unit = unit, .definition = definition};
  const ka_symbol *outer = unit->symbols;
  int first = definition->name + 2, close = unit->notes[first - 1].match;
  bool takes_none = first + 1 == close && ka_reads(unit, first, "void");
  for (int begin = first, end, position = 0; begin < close && !takes_none;
       begin = end + 1, position++) {
    end = ka_find(unit, begin, close, ",");
    ka_symbol shared;
    int at = ka_read_specifiers(unit, begin, end, &shared);
    ka_symbol *symbol = ka_read_declarator(unit, &at, end, &shared);
    if (in_kernel(&walker))
      add_parameter(unit, begin, end, symbol);
    else if (symbol)
      symbol->argument = ka_argument_of(definition->function, position);
  }
  walk_block(&walker, definition->body);
  ka_close_returns(&walker);
  ka_leave_scope(unit, outer);
}
