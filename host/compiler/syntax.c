#include "compiler/syntax.h"

#include <stdio.h>

#define QUALIFIERS                                                                                 \
  "const volatile restrict __restrict __restrict__ static extern inline __inline __inline__ "      \
  "register typedef kernel __kernel private __private read_only __read_only write_only "           \
  "__write_only global __global constant __constant local __local __extension__ KA_INLINE "        \
  "KA_OVERLOAD"
#define INTEGER_WORDS "signed unsigned char short int long"
#define TYPEOF "__typeof__ __typeof"

int ka_find(const ka_unit *unit, int at, int end, const char *texts) {
  while (at < end && !ka_reads(unit, at, texts)) at = ka_after(unit, at);
  return at < end ? at : end;
}

bool ka_holds_any(const ka_unit *unit, int at, int end, const char *texts) {
  while (at < end && !ka_reads(unit, at, texts)) at++;
  return at < end;
}

static bool names_member(const ka_unit *unit, int at) {
  return ka_reads(unit, at - 1, ". ->");
}

const ka_builtin *ka_builtin_at(const ka_unit *unit, int at) {
  const ka_word *word = ka_token_at(unit, at)->word;
  if (!word->builtin || word->function || names_member(unit, at)) return NULL;
  // Names that need no parentheses are reserved; any other may be the user's variable.
  bool reserved = ka_reads(unit, at, "ka_context half ka_half goto") || word->text[0] == 'K';
  return reserved || ka_reads(unit, at + 1, "(") ? word->builtin : NULL;
}

ka_function *ka_function_at(const ka_unit *unit, int at) {
  ka_function *function = ka_token_at(unit, at)->word->function;
  return function && ka_reads(unit, at + 1, "(") ? function : NULL;
}

void ka_refuse(ka_unit *unit, int at, const char *format, ...) {
  char message[sizeof(ka_error)];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  ka_job_fail(&unit->job, ka_token_at(unit, at)->place, "%s", message);
}

// How many pairs of parentheses, other than a call's, stand around a name that ends before `end`.
static int wrappings(const ka_token *tokens, int end) {
  int pairs = 0;
  while (2 * pairs + 3 < end && ka_is(&tokens[end - 1 - pairs], ")")) pairs++;
  const ka_token *name = &tokens[end - 1 - pairs], *before = name - pairs - 1;
  if (!pairs || name->kind != KA_TOKEN_NAME) return 0;
  for (const ka_token *open = before + 1; open < name; open++)
    if (!ka_is(open, "(")) return 0;
  return before->kind != KA_TOKEN_NAME || ka_is_among(before, "return else do") ? pairs : 0;
}

void ka_unwrap_subscripted(ka_tokens *tokens) {
  ka_token *at = tokens->at;
  int kept = 0;
  for (int i = 0; i < tokens->count; i++) {
    const int pairs = kept > 3 && ka_is(&at[i], "[") ? wrappings(at, kept) : 0;
    if (pairs) at[kept - 1 - 2 * pairs] = at[kept - 1 - pairs];
    kept -= 2 * pairs;
    at[kept++] = at[i];
  }
  tokens->count = kept;
}

void ka_match_brackets(ka_unit *unit) {
  static const char opening[] = "([{", closing[] = ")]}";
  int open[KA_MAX_NESTING], depth = 0;
  for (int at = 0; at < unit->tokens.count; at++) {
    char c = unit->tokens.at[at].word->text[0];
    if (strchr(opening, c)) {
      if (depth == KA_MAX_NESTING)
        ka_refuse(unit, at, "brackets nest deeper than the limit of %d", KA_MAX_NESTING);
      open[depth++] = at;
    } else if (strchr(closing, c)) {
      if (depth == 0) ka_refuse(unit, at, "this '%c' closes nothing", c);
      int start = open[--depth];
      char opener = unit->tokens.at[start].word->text[0];
      if (opener != opening[strchr(closing, c) - closing])
        ka_refuse(unit, c == '}' ? start : at, "'%c' is closed by '%c'", opener, c);
      unit->notes[start].match = at;
      unit->notes[at].match = start;
    }
  }
  if (depth)
    ka_refuse(unit, open[depth - 1], "this '%s' is never closed",
              unit->tokens.at[open[depth - 1]].word->text);
}

bool ka_starts_type(const ka_unit *unit, int at) {
  const ka_token *token = ka_token_at(unit, at);
  if (token->word->symbol) return token->word->symbol->is_type;
  return ka_is_among(token, QUALIFIERS " " INTEGER_WORDS " " TYPEOF
                                       " struct union enum __attribute__ void ka_int") ||
         ka_ctype_named(token->word->text, &(ka_ctype){0});
}

bool ka_starts_declaration(const ka_unit *unit, int at) {
  while (ka_reads(unit, at, KA_PREFIXES)) at++;
  const ka_token *token = ka_token_at(unit, at);
  if (ka_starts_type(unit, at)) return true;
  if (token->kind != KA_TOKEN_NAME || token->word->symbol) return false;
  // No expression starts with an undeclared name and then a name or a star.
  return !ka_is(token, "sizeof") && !ka_is(token, "return") &&
         !(token->word->builtin && token->word->text[0] == 'K') &&
         (ka_token_at(unit, at + 1)->kind == KA_TOKEN_NAME || ka_reads(unit, at + 1, "*"));
}

static void read_qualifier(const ka_token *token, ka_symbol *shared) {
  if (ka_is(token, "typedef")) shared->is_type = true;
  if (ka_is(token, "const") && !shared->type.pointers) shared->type.is_const = true;
  if (ka_is_among(token, "global __global")) shared->type.space = KA_SPACE_GLOBAL;
  if (ka_is_among(token, "constant __constant")) shared->type.space = KA_SPACE_CONSTANT;
  if (ka_is_among(token, "local __local")) shared->type.space = KA_SPACE_LOCAL;
}

// Folds one more of `unsigned long int` and the like into the type.
static void read_integer_word(const ka_token *token, ka_ctype *type) {
  int id = type->dtype ? (int)type->dtype->id : KA_I32;
  bool is_unsigned = id >= KA_U8 || ka_is(token, "unsigned");
  if (id >= KA_U8) id -= KA_U8 - KA_I8;
  if (ka_is(token, "char")) id = KA_I8;
  if (ka_is(token, "short")) id = KA_I16;
  if (ka_is(token, "long")) id = KA_I64;
  type->base = KA_BASE_DTYPE;
  type->dtype = &ka_dtypes[is_unsigned ? id + KA_U8 - KA_I8 : id];
}

static void read_type_name(const ka_word *word, ka_symbol *shared) {
  ka_ctype *type = &shared->type;
  if (word->symbol && word->symbol->is_type) {
    ka_ctype named = word->symbol->type;
    if (!named.pointers) named.is_const |= type->is_const;
    if (!named.pointers && type->space) named.space = type->space;
    *type = named;
    shared->rank = word->symbol->rank;
    shared->is_struct = word->symbol->is_struct;
  } else if (word->length == 1 && word->text[0] >= 'A' && word->text[0] <= 'Z') {
    type->base = KA_BASE_GENERIC;
    type->letter = word->text[0];
  } else if (strcmp(word->text, "void") == 0) {
    type->base = KA_BASE_VOID;
  } else if (strcmp(word->text, "ka_int") == 0) {
    type->base = KA_BASE_INDEX;
  } else {
    ka_ctype_named(word->text, type);
  }
}

// From `struct`, `union` or `enum` to after its members, if it lists them.
static int read_tagged(const ka_unit *unit, int at, ka_ctype *type) {
  if (ka_reads(unit, at++, "enum")) ka_ctype_named("int", type);
  while (ka_reads(unit, at, "__attribute__")) at = ka_after(unit, at + 1);
  if (ka_token_at(unit, at)->kind == KA_TOKEN_NAME)
    ka_ctype_listed(unit->source->types, unit->tokens.at[at++].word->text, type);
  return ka_reads(unit, at, "{") ? ka_after(unit, at) : at;
}

int ka_read_specifiers(const ka_unit *unit, int at, int end, ka_symbol *shared) {
  *shared = (ka_symbol){.type = {.width = 1}, .parameter = -1};
  bool has_type = false, is_integer = false;
  while (at < end && unit->tokens.at[at].kind == KA_TOKEN_NAME) {
    const ka_token *token = &unit->tokens.at[at];
    if (ka_is_among(token, "__attribute__ " TYPEOF)) {
      has_type |= !ka_is(token, "__attribute__");
      at = ka_after(unit, at + 1);
    } else if (ka_is_among(token, QUALIFIERS)) {
      read_qualifier(&unit->tokens.at[at++], shared);
    } else if (ka_is_among(token, INTEGER_WORDS) && (is_integer || !has_type)) {
      read_integer_word(&unit->tokens.at[at++], &shared->type);
      has_type = is_integer = true;
    } else if (has_type) {
      break;
    } else if (ka_is_among(token, "struct union enum")) {
      shared->is_struct = !ka_is(token, "enum");
      at = read_tagged(unit, at, &shared->type);
      has_type = true;
    } else {
      read_type_name(unit->tokens.at[at++].word, shared);
      has_type = true;
    }
  }
  return at < end ? at : end;
}

ka_symbol *ka_read_declarator(ka_unit *unit, int *at, int end, const ka_symbol *shared) {
  ka_symbol like = *shared;
  ka_word *name = NULL;
  int stop = ka_find(unit, *at, end, "= ,");
  for (int i = *at; i < stop;) {
    const ka_token *token = &unit->tokens.at[i];
    if (ka_is(token, "__attribute__")) {
      if (ka_reads(unit, i + 3, "ext_vector_type vector_size")) like.type.base = KA_BASE_UNKNOWN;
      i = ka_after(unit, i + 1);
      continue;
    }
    if (!name && ka_is(token, "*")) like.type.pointers++;
    if (name && ka_is(token, "[")) like.rank++;
    if (!name && token->kind == KA_TOKEN_NAME && !ka_is_among(token, QUALIFIERS))
      name = token->word;
    i = name ? ka_after(unit, i) : i + 1;
  }
  *at = stop;
  return name ? ka_declare(unit, name, &like) : NULL;
}

ka_symbol *ka_declare(ka_unit *unit, ka_word *word, const ka_symbol *like) {
  ka_symbol *symbol = ka_job_alloc(&unit->job, sizeof *symbol);
  *symbol = *like;
  symbol->word = word;
  symbol->shadowed = word->symbol;
  symbol->previous = unit->symbols;
  return unit->symbols = word->symbol = symbol;
}

void ka_leave_scope(ka_unit *unit, const ka_symbol *outer) {
  for (; unit->symbols != outer; unit->symbols = unit->symbols->previous)
    unit->symbols->word->symbol = unit->symbols->shadowed;
}
