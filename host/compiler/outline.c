// The source's top level: its typedefs, its functions, which of them is the kernel, and what each
// can reach.
#include "compiler/condition.h"
#include "compiler/syntax.h"

enum { SLOW_CALL_COST = 200, HIGHEST_COST = 1 << 30 };

// If the name is listed in the `types` option, gives `type` that meaning.
static void note_own_struct(ka_unit *unit, ka_own_struct own, ka_ctype *type) {
  if (!ka_ctype_listed(unit->source->types, ka_token_at(unit, own.name)->word->text, type)) return;
  own.dtype = type->dtype;
  KA_APPEND(&unit->job, unit->own_structs, unit->own_struct_count, own);
}

static void declare_names(ka_unit *unit, int begin, int end) {
  ka_symbol shared;
  int at = ka_read_specifiers(unit, begin, end, &shared), brace = ka_find(unit, begin, at, "{");
  const int members = brace < at ? brace : 0;
  if (members && shared.is_struct)
    note_own_struct(unit, (ka_own_struct){.name = brace - 1, members, true}, &shared.type);
  for (; at < end; at++) {
    const int first = at;
    ka_symbol *symbol = ka_read_declarator(unit, &at, end, &shared);
    if (symbol && symbol->is_type && symbol->is_struct && !shared.type.dtype &&
        symbol->word == unit->tokens.at[first].word)
      note_own_struct(unit, (ka_own_struct){.name = first, members}, &symbol->type);
    at = ka_find(unit, at, end, ",");
  }
}

// The name before the parameter list, if the tokens up to `end` declare a function; else 0.
static int function_name(const ka_unit *unit, int begin, int end) {
  ka_symbol shared;
  int at = ka_read_specifiers(unit, begin, end, &shared);
  while (at < end && !ka_reads(unit, at + 1, "(") && !ka_reads(unit, at, "= , [")) at++;
  bool is_function = at < end && unit->tokens.at[at].kind == KA_TOKEN_NAME && !shared.is_type &&
                     !ka_reads(unit, at, "__attribute__");
  return is_function ? at : 0;
}

static void add_definition(ka_unit *unit, ka_definition found) {
  ka_word *word = unit->tokens.at[found.name].word;
  if (!word->function) word->function = ka_job_alloc(&unit->job, sizeof *word->function);
  ka_definition *definition = ka_job_alloc(&unit->job, sizeof *definition);
  *definition = found;
  definition->function = word->function;
  definition->is_kernel = ka_find(unit, found.begin, found.name, "kernel __kernel") < found.name;
  int close = unit->notes[found.name + 1].match;
  word->function->has_context |= ka_find(unit, found.name + 2, close, "KA_CONTEXT") < close;
  word->function->may_be_built_in |=
      word->text[0] == '_' ||
      ka_find(unit, found.begin, found.end, "extern __attribute__ __asm __asm__ asm") < found.end;
  if (found.body) {
    definition->overload = word->function->definitions;
    word->function->definitions = definition;
  }
  unit->definitions =
      ka_job_grow(&unit->job, unit->definitions, unit->definition_count, sizeof(ka_definition *));
  unit->definitions[unit->definition_count++] = definition;
}

// Reads one declaration or function, and returns the position after it.
static int read_item(ka_unit *unit, int begin) {
  int count = unit->tokens.count, stop = ka_find(unit, begin, count, "; {");
  int name = function_name(unit, begin, stop);
  if (name && ka_reads(unit, stop, "{")) {
    add_definition(unit, (ka_definition){.begin = begin, name, stop, ka_after(unit, stop)});
    return ka_after(unit, stop);
  }
  int end = ka_find(unit, stop, count, "; kernel __kernel");
  if (!ka_reads(unit, end, ";")) ka_refuse(unit, end - 1, "expected ';' after this declaration");
  if (name)
    add_definition(unit, (ka_definition){.begin = begin, name, 0, end + 1});
  else
    declare_names(unit, begin, end);
  return end + 1;
}

static void choose_kernel(ka_unit *unit) {
  const char *wanted = unit->source->kernel;
  ka_text *names = ka_job_buffer(&unit->job);
  int count = 0;
  for (int i = 0; i < unit->definition_count; i++) {
    const ka_definition *definition = unit->definitions[i];
    if (!definition->is_kernel || !definition->body) continue;
    const char *name = unit->tokens.at[definition->name].word->text;
    ka_text_format(names, count++ ? ", %s" : "%s", name);
    if (wanted && strcmp(name, wanted) != 0) continue;
    unit->kernel = definition;
    unit->name = name;
  }
  const char *listed = ka_job_buffered(&unit->job);
  if (count == 0)
    ka_job_fail(&unit->job, (ka_place){0},
                "the source defines no kernel; one starts with `kernel void`");
  if (!unit->kernel)
    ka_job_fail(&unit->job, (ka_place){0}, "the source has no kernel named '%s'; it has %s", wanted,
                listed);
  if (!wanted && count > 1)
    ka_job_fail(&unit->job, (ka_place){0},
                "the source has several kernels (%s); choose one with the `name` option", listed);
}

static void read_required_group(ka_unit *unit) {
  for (int at = unit->kernel->begin; at < unit->kernel->body; at++) {
    if (!ka_reads(unit, at, "reqd_work_group_size") || !ka_reads(unit, at + 1, "(")) continue;
    int close = unit->notes[at + 1].match;
    for (int d = 0, first = at + 2; d < 3; d++) {
      int end = ka_find(unit, first, close, ",");
      ka_tokens size = {unit->tokens.at + first, first < end ? end - first : 0};
      unit->required_group[d] = ka_evaluate(&unit->job, size, unit->tokens.at[at].place);
      if (unit->required_group[d] < 1)
        ka_refuse(unit, at, "reqd_work_group_size needs three positive numbers");
      first = end + 1;
    }
  }
}

unsigned ka_uses_at(const ka_unit *unit, int at) {
  const ka_builtin *builtin = ka_builtin_at(unit, at);
  const ka_function *callee = ka_function_at(unit, at);
  return (builtin ? builtin->uses : 0) | (callee ? callee->uses : 0);
}

long ka_cost_at(const ka_unit *unit, int at) {
  const ka_function *callee = ka_function_at(unit, at);
  if (callee) return 1 + callee->cost;
  return 1 + (ka_uses_at(unit, at) & KA_USES_SLOW_MATHS ? SLOW_CALL_COST : 0);
}

static void add_cost(ka_function *function, long cost) {
  function->cost = function->cost + cost < HIGHEST_COST ? function->cost + cost : HIGHEST_COST;
}

// Works out what the function named at `call` uses and costs, through all that it calls.
static void measure(ka_unit *unit, int call, int depth) {
  ka_function *function = unit->tokens.at[call].word->function;
  const char *name = unit->tokens.at[call].word->text;
  if (function->measured) return;
  if (function->measuring) {
    if (function->definitions->overload) return; // one overload may call another
    ka_refuse(unit, call, "'%s' calls itself, which OpenCL C forbids; use a loop", name);
  }
  if (depth > KA_MAX_NESTING)
    ka_refuse(unit, call, "calls nest deeper than the limit of %d", KA_MAX_NESTING);
  function->measuring = true;
  for (const ka_definition *it = function->definitions; it; it = it->overload) {
    for (int at = it->name + 1; at < it->end; at++) {
      if (ka_function_at(unit, at)) measure(unit, at, depth + 1);
      function->uses |= ka_uses_at(unit, at);
      if (at >= it->body) add_cost(function, ka_cost_at(unit, at));
    }
  }
  function->measured = true;
}

static void mark_reach(ka_unit *unit, ka_function *function, bool chosen) {
  if (chosen ? function->reached : function->borrowed) return;
  function->borrowed = true;
  function->reached |= chosen;
  for (const ka_definition *it = function->definitions; it; it = it->overload)
    for (int at = it->body; at < it->end; at++) {
      ka_function *callee = ka_function_at(unit, at);
      if (callee && chosen && !callee->definitions && !callee->may_be_built_in)
        ka_refuse(unit, at, "'%s' is declared but never defined", unit->tokens.at[at].word->text);
      if (callee) mark_reach(unit, callee, chosen);
    }
}

void ka_outline(ka_unit *unit) {
  for (const ka_dtype *const *dtype = unit->source->types; *dtype; dtype++) {
    ka_symbol type = {.is_type = true,
                      .type = {.base = KA_BASE_DTYPE, .dtype = *dtype, .width = 1}};
    ka_declare(unit, ka_intern(&unit->job, (*dtype)->name, strlen((*dtype)->name)), &type);
  }
  for (int at = 0; at < unit->tokens.count;)
    at = unit->tokens.at[at].kind == KA_TOKEN_PRAGMA ? at + 1 : read_item(unit, at);
  choose_kernel(unit);
  read_required_group(unit);
  for (int i = 0; i < unit->definition_count; i++) measure(unit, unit->definitions[i]->name, 0);
  mark_reach(unit, unit->kernel->function, true);
  for (int i = 0; i < unit->definition_count; i++)
    if (unit->definitions[i]->is_kernel) mark_reach(unit, unit->definitions[i]->function, false);
  unit->uses = unit->kernel->function->uses;
  unit->cost = unit->kernel->function->cost;
}
