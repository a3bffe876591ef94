// Finds the subscripts that change by a fixed step from one item of a row to the next. If such a
// subscript is in bounds at two items, it is at all between, so a sweep tests it only at the ends.
//
// They are sums and products of whole numbers, index queries, the counters of short loops, and
// integers that never change after they start as such. Unsigned 32-bit values are left out, as they
// may wrap midway.
#include "compiler/syntax.h"

#include <stdlib.h>

enum { STEADY, AFFINE, NEITHER }; // as degrees of a polynomial in the item's position

static bool is_plain_integer(const ka_symbol *symbol) {
  const ka_ctype *type = &symbol->type;
  if ((symbol->modified && !symbol->loop) || symbol->rank || type->pointers || type->width != 1 ||
      type->space != KA_SPACE_PRIVATE)
    return false;
  if (type->base != KA_BASE_DTYPE) return type->base == KA_BASE_INDEX;
  return type->dtype->id == KA_I32 || type->dtype->id == KA_I64 || type->dtype->id == KA_U64;
}

static bool is_signed_literal(const ka_token *token) {
  const char *text = token->word->text;
  return token->kind == KA_TOKEN_NUMBER && text[strspn(text, "0123456789")] == '\0' &&
         strtoull(text, NULL, 0) <= INT32_MAX;
}

static int degree_of_query(const ka_unit *unit, int at) {
  const int close = unit->notes[at + 1].match;
  const ka_role role = unit->notes[at].role;
  const int last = role == KA_ROLE_DIM ? ka_find(unit, at + 2, close, ",") + 1 : at + 2;
  const bool is_fixed = role == KA_ROLE_LEN || last == close ||
                        (last + 1 == close && is_signed_literal(ka_token_at(unit, last)));
  if (!is_fixed || ka_function_at(unit, at)) return NEITHER;
  if (ka_reads(unit, at, "ka_index ka_global get_global_id")) return AFFINE;
  return ka_reads(unit, at, "ka_range ka_len ka_dim get_global_size") ? STEADY : NEITHER;
}

static int degree_of(const ka_unit *unit, int at, int end);

// Moves `at` past the factor.
static int degree_of_factor(const ka_unit *unit, int *at) {
  const int start = *at;
  const ka_token *token = ka_token_at(unit, start);
  *at = ka_after(unit, start);
  if (ka_is(token, "(")) return degree_of(unit, start + 1, *at - 1);
  if (token->kind != KA_TOKEN_NAME) return is_signed_literal(token) ? STEADY : NEITHER;
  if (ka_reads(unit, *at, "(")) {
    *at = ka_after(unit, *at);
    return degree_of_query(unit, start);
  }
  const ka_symbol *symbol =
      unit->notes[start].role == KA_ROLE_NONE ? unit->notes[start].symbol : NULL;
  return symbol && symbol->term ? symbol->degree : NEITHER;
}

static int degree_of(const ka_unit *unit, int at, int end) {
  int highest = STEADY;
  for (int product = STEADY; highest < NEITHER; at++) {
    while (at < end && ka_reads(unit, at, "+ -")) at++;
    if (at >= end) break;
    product += degree_of_factor(unit, &at);
    if (product > highest) highest = product;
    if (at == end) return highest < NEITHER ? highest : NEITHER;
    if (!ka_reads(unit, at, "+ - *")) break;
    if (!ka_reads(unit, at, "*")) product = STEADY;
  }
  return NEITHER;
}

// The probe takes an access's axes before the sites within them, and cannot go back into a loop.
static bool follows_loop(const ka_unit *unit, const ka_site *site) {
  for (int at = site->token; at < site->begin; at++)
    if (unit->notes[at].loop) return true;
  return false;
}

void ka_find_affine(ka_unit *unit) {
  for (int i = 0; i < unit->variable_count; i++) {
    ka_symbol *symbol = unit->variables[i];
    if (!is_plain_integer(symbol)) continue;
    symbol->degree =
        symbol->parameter >= 0 ? STEADY : degree_of(unit, symbol->value_begin, symbol->value_end);
    if (symbol->degree != NEITHER) symbol->term = i + 1;
  }
  for (ka_site *site = unit->sites + 1; site < unit->sites + unit->site_count; site++)
    site->is_affine = site->array && !follows_loop(unit, site) &&
                      degree_of(unit, site->begin, site->end) != NEITHER;
}
