// As much of C's grammar as analysis needs: brackets, declarations and scopes. What is malformed
// beyond these is left for the driver to report.
#pragma once

#include "compiler/unit.h"

// Clang's words that may stand before an lvalue, and leave it one.
#define KA_PREFIXES "__extension__ __real__ __imag__ __real __imag"

static inline const ka_token *ka_token_at(const ka_unit *unit, int at) {
  return &unit->tokens.at[at < 0 || at > unit->tokens.count ? unit->tokens.count : at];
}

// Whether the token at `at` is one of `texts`.
static inline bool ka_reads(const ka_unit *unit, int at, const char *texts) {
  return ka_is_among(ka_token_at(unit, at), texts);
}

// The position after the token at `at`, or after its closing bracket.
static inline int ka_after(const ka_unit *unit, int at) {
  return (at < unit->tokens.count && unit->notes[at].match > at ? unit->notes[at].match : at) + 1;
}

// The first of `texts` from `at` on, outside inner brackets; else `end`.
int ka_find(const ka_unit *unit, int at, int end, const char *texts);

// Whether any of the texts is there. Unlike ka_find, this looks inside brackets too.
bool ka_holds_any(const ka_unit *unit, int at, int end, const char *texts);

// The built-in that the token names, unless the source has declared that name itself.
const ka_builtin *ka_builtin_at(const ka_unit *unit, int at);

// The source's own function that the token calls or declares, if any.
ka_function *ka_function_at(const ka_unit *unit, int at);

_Noreturn void ka_refuse(ka_unit *unit, int at, const char *format, ...) KA_PRINTF(3);

// Turns `(x)[i]`, as a careful macro writes it, into `x[i]`.
void ka_unwrap_subscripted(ka_tokens *tokens);

void ka_match_brackets(ka_unit *unit);

// The first goes by the name alone, and so does not know a capital letter or a listed struct.
bool ka_starts_type(const ka_unit *unit, int at);
bool ka_starts_declaration(const ka_unit *unit, int at);

// Reads what all the names of a declaration share, and returns the position after it.
int ka_read_specifiers(const ka_unit *unit, int at, int end, ka_symbol *shared);

// Reads one name with its stars and sizes, declares it, and moves `at` past it. NULL if nameless.
ka_symbol *ka_read_declarator(ka_unit *unit, int *at, int end, const ka_symbol *shared);

ka_symbol *ka_declare(ka_unit *unit, ka_word *word, const ka_symbol *like);

// Forgets every symbol declared since `outer` was the latest.
void ka_leave_scope(ka_unit *unit, const ka_symbol *outer);

// What the token uses and costs, with all that it calls. outline.c must have measured that.
unsigned ka_uses_at(const ka_unit *unit, int at);
long ka_cost_at(const ka_unit *unit, int at);

// The stages of ka_unit_new, in order.
void ka_outline(ka_unit *unit);                               // outline.c
void ka_walk(ka_unit *unit, const ka_definition *definition); // statement.c
void ka_check_agreement(ka_unit *unit);                       // agreement.c
void ka_place_fences(ka_unit *unit);                          // fence.c
void ka_discount_short_loops(ka_unit *unit);                  // loop.c
void ka_find_affine(ka_unit *unit);                           // affine.c
