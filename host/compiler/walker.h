// The walk through one function's body, shared by statement.c and expression.c.
#pragma once

#include "compiler/syntax.h"

// How the conditions around a place may differ within a group: KA_VARIES bits.
typedef struct {
  unsigned branches, loops;
} ka_guard;

typedef struct {
  int collectives, barriers; // the first counts shuffles too
} ka_tally;

typedef struct {
  int begin, end;
  unsigned varies;
  ka_tally passed; // before the statements that depend on it
} ka_condition;

typedef struct {
  ka_unit *unit;
  const ka_definition *definition;
  int depth;
  ka_guard guard;
  unsigned broken,
      left;     // the guards of any `break` or `continue` passed, and of a helper's `return`
  int returned; // where the kernel first returns, or 0
  int choices;  // branches and loops passed that hold a collective
  ka_tally passed;
  ka_condition last_if; // the first condition of the `if` that ended last
  int loop_body;        // where the latest loop's body starts
  int jumps, exits;     // exits: the jumps that may leave more than a loop
  int bulk;             // the `;` after the latest bulky variable in scope, or 0
  int atomic_target;    // where the latest atomic's first argument ends
} ka_walker;

// Returns the position after the statement.
int ka_walk_statement(ka_walker *walker, int at, int end);

// Returns how the expression's value varies.
unsigned ka_walk_expression(ka_walker *walker, int at, int end);

// Whether the tokens are ka_index(), or a name that starts as it, perhaps cast to another integer;
// `alias` gets that name, if any.
bool ka_is_index(ka_unit *unit, int at, int end, const ka_symbol **alias);

void ka_add_site(ka_unit *unit, ka_site site);

_Noreturn void ka_refuse_early_return(ka_walker *walker);

// loop.c. The head of a `for` that counts up by one between constants; zeros for any other.
typedef struct {
  ka_symbol *counter;
  int first, turns;
} ka_count;

// `counter` is what the head declares, and the rest are where its parts start and end.
ka_count ka_read_count(ka_unit *unit, ka_symbol *counter, int test, int step, int close);

// Notes the loop at `at` if it is short. Its body must have left the counter alone.
void ka_note_loop(ka_unit *unit, ka_count count, int at, int end);
