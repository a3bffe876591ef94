// The walk through one function's body, shared by statement.c, expression.c and their helpers.
#pragma once

#include "compiler/syntax.h"

#define KA_JUMPS "return break continue goto"

// How the conditions around a place may differ within a group: KA_VARIES bits.
typedef struct {
  unsigned branches, loops;
} ka_guard;

typedef struct {
  int begin, end;
} ka_span;

typedef struct {
  int begin, end;
  unsigned varies;
  bool is_switch;
  bool leaves; // it skips collectives by holding, not by failing
} ka_condition;

typedef struct {
  ka_unit *unit;
  const ka_definition *definition;
  int depth;
  ka_guard guard;
  unsigned broken,
      left;          // the guards of any `break` or `continue` passed, and of a helper's `return`
  int returned;      // where the kernel first returns, or 0
  int choices;       // branches and loops passed that hold a collective
  int collectives;   // passed so far
  int jumps, exits;  // exits: the jumps that may leave more than a loop
  int bulk;          // the `;` after the latest bulky variable in scope, or 0
  int atomic_target; // where the latest atomic's first argument ends
  bool selection_written, selection_addressed; // the `_Generic`, or its like, under way
  ka_span cases;                    // the body of the `switch` that a `break` would leave
  ka_span whole;                    // the outermost expression under way
  int *open_jumps, open_jump_count; // those that no loop or `switch` has yet been the end of
} ka_walker;

static inline bool ka_has_collectives(const ka_walker *walker) {
  return walker->definition->function->uses & KA_USES_COLLECTIVE;
}

// Returns the position after the statement.
int ka_walk_statement(ka_walker *walker, int at, int end);

// Returns how the expression's value varies.
unsigned ka_walk_expression(ka_walker *walker, int at, int end);

// Whether the tokens are ka_index(), or a name that starts as it, perhaps cast to another integer;
// `alias` gets that name, if any.
bool ka_is_index(ka_unit *unit, int at, int end, const ka_symbol **alias);

void ka_add_site(ka_unit *unit, ka_site site);

_Noreturn void ka_refuse_early_return(ka_walker *walker);

// agreement.c. The value of the tokens goes into something, whose differences are kept in `into`.
void ka_note_value(ka_walker *walker, ka_span from, unsigned *into);

// The value of `from` goes into the variable named at `at`, or into what it points to.
void ka_note_store(ka_walker *walker, ka_symbol *variable, int at, ka_span from);

// The tokens decide whether an item comes to the region: the left side of `?`, `&&` or `||`; a
// statement's condition, which the running kernel can test; or a jump.
void ka_note_operand(ka_walker *walker, ka_span from, ka_span region);
void ka_note_condition(ka_walker *walker, ka_condition test, ka_span region);
void ka_note_skip(ka_walker *walker, int jump, ka_span region);

// fence.c. A statement that is fenced in if `choice` proves to hold a collective or a test.
typedef struct ka_fence {
  ka_span inside, choice;
  bool is_in_switch;  // it starts or ends a case, and only starts with a barrier
  bool adds_else;     // it ends an `if` that has none
  int body;           // where its function's starts
  const char *ending; // NULL if it is not needed
} ka_fence;

// Inner statements come first.
void ka_offer_fence(ka_walker *walker, ka_fence fence);

// The statement starts or ends a case of the `switch` under way, or is its closing brace.
void ka_offer_case_fence(ka_walker *walker, ka_span statement);

// jump.c. The `break`, `continue`, `return` or `goto` at `at`.
void ka_note_jump(ka_walker *walker, int at);

// A loop or a `switch` has ended. Its jumps are the open ones from `first` on.
void ka_close_jumps(ka_walker *walker, int first, ka_span statement, int body_end, bool is_switch);

// The function has ended.
void ka_close_returns(ka_walker *walker);

// loop.c. The head of a `for` that counts up by one; zeros for any other.
typedef struct {
  ka_symbol *counter;
  int test, step;   // where those parts start
  int first, turns; // between small constants; else 0
} ka_count;

// `counter` is what the head declares, and the rest are where its parts start and end.
ka_count ka_read_count(ka_unit *unit, ka_symbol *counter, int test, int step, int close);

// Notes the loop at `at` if it is short or counted. Its body must have left the counter alone.
void ka_note_loop(ka_unit *unit, ka_count count, int at, int end);
