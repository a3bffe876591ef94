// One kernel of one source, read for one device: its tokens and all that analysis found in them.
#pragma once

#include "compiler/builtin.h"
#include "compiler/parameter.h"
#include "compiler/source.h"
#include "support/target.h"

#define KA_MAX_SITES 65535 // a swept item packs its site into 16 bits

// A short loop, whose counter takes `turns` values from `first` on.
typedef struct {
  int first, turns;
  int end;
  long cost;     // of all its turns
  bool has_hint; // the source says how to unroll it
} ka_loop;

// A loop `for (int k = A; k < B; k++)` with other bounds, in which `k` alone is a subscript.
typedef struct {
  int test, step;           // where those parts of its head start
  int first_site, end_site; // those in its body
} ka_counted;

// A declared name. Inner scopes shadow outer ones.
typedef struct ka_symbol {
  ka_word *word;
  struct ka_symbol *shadowed, *previous; // with the same name; in order of declaration
  bool is_type;
  ka_ctype type;
  bool is_struct;             // or a union, of the source's own
  int rank;                   // of an array declared with its sizes
  int parameter;              // its position among the kernel's, or -1
  bool guarded;               // an array parameter or a `local` array, whose accesses are checked
  bool is_index;              // starts as ka_index()
  bool modified;              // assigned to, or its address taken
  bool accessed;              // at a site
  unsigned varies;            // at the place that the walk has come to
  unsigned differs;           // agreement.c: how it may vary anywhere
  const unsigned *argument;   // of a helper's parameter: how what it is passed may vary
  ka_place derived;           // where a pointer first escapes the checks
  int value_begin, value_end; // what it starts as
  int term, degree;           // affine.c: its number, from 1, if affine subscripts may use it
  const ka_loop *loop;        // that it counts the turns of
} ka_symbol;

enum { KA_FOLLOWED_ARGUMENTS = 32 };

// All the definitions of one name.
typedef struct ka_function {
  struct ka_definition *definitions;
  unsigned uses; // its own and those of all that it calls
  long cost;     // of one call, in rough instructions
  bool has_context, measuring, measured;
  bool may_be_built_in;                      // so the driver may have a body for it
  bool reached;                              // from the chosen kernel
  bool borrowed;                             // from any kernel
  unsigned arguments[KA_FOLLOWED_ARGUMENTS]; // how each may vary, in any call
  unsigned result;                           // likewise, if it has collectives
} ka_function;

// The last place serves all the arguments from there on.
static inline unsigned *ka_argument_of(ka_function *function, int position) {
  return &function
              ->arguments[position < KA_FOLLOWED_ARGUMENTS ? position : KA_FOLLOWED_ARGUMENTS - 1];
}

// Positions count tokens.
typedef struct ka_definition {
  ka_function *function;
  struct ka_definition *overload;
  bool is_kernel;
  int begin, name, body, end; // a prototype's body is 0
} ka_definition;

typedef enum {
  KA_ROLE_NONE,
  KA_ROLE_SUBSCRIPT, // on the array's name
  KA_ROLE_AT,        // this and the next four: on the prelude's name
  KA_ROLE_LEN,
  KA_ROLE_DIM,
  KA_ROLE_ASSERT,
  KA_ROLE_REPORT,
  KA_ROLE_AGREED,   // on the token before a condition that the whole group must agree on
  KA_ROLE_DECLARED, // on the `;` after arrays are declared
  KA_ROLE_COUNTED,  // on the `;` before the test of such a loop
} ka_role;

// What the generator must know of one token.
typedef struct {
  ka_role role;
  int match;   // the other bracket of a pair
  int after;   // on the start of a statement, or an `else`: where that ends
  int home;    // on `break` or `continue`: where the turns or cases that it ends begin
  int site;    // the first of the access's sites; 0 if it has none
  int count;   // DECLARED: how many symbols, going back from `symbol`
  int earlier; // DECLARED: the last such note in scope that has bulky names, or 0
  ka_symbol *symbol;
  const ka_loop *loop;       // on its `for`
  const ka_counted *counted; // COUNTED
  bool is_collective;
  int fences;            // fenced statements that start here
  const char *fence_end; // closes those that end here
  const char *detour;    // stands for a jump and its `;`
  bool begins_detours;   // the first in the body of a function that has some
  // For agreement.c:
  const ka_symbol *named; // the variable that an expression means by this name
  unsigned parted;        // how it may vary whether, or how often, an item comes here
  unsigned joint;         // the kinds of collective that need all items to come here together
} ka_note;

// A place at which a running kernel can report a fault. Sites count from 1.
typedef struct {
  ka_role role;
  int token;
  ka_symbol *array;
  int axis;
  int begin, end;         // the subscript or the condition
  bool is_index;          // the subscript is ka_index(),
  const ka_symbol *alias; // or this name for it
  bool is_affine;
  const ka_counted *counted; // whose counter the subscript is
  bool only_if_emulated;     // a condition around shuffles, and no barrier
  bool is_switch;            // a condition that is a number
  bool leaves;               // a condition that skips them when it holds
} ka_site;

typedef struct {
  int begin, end; // its declaration
  ka_symbol *symbol;
} ka_declared;

// A struct of the `types` option that the source defines too, as a header shared with C would.
typedef struct {
  const ka_dtype *dtype;
  int name;    // the typedef's name or the tag
  int members; // their opening brace, or 0
  bool is_tag;
} ka_own_struct;

typedef struct {
  ka_job job;
  const ka_source *source;
  const ka_target *target;
  ka_tokens tokens; // with an END token after the last
  ka_note *notes;
  ka_symbol *symbols; // the latest in scope
  ka_definition **definitions;
  int definition_count;
  ka_own_struct *own_structs;
  int own_struct_count;

  const ka_definition *kernel;
  const char *name;
  unsigned uses;
  long cost;
  long unrolled; // the cost that unrolling its short loops adds to the text
  int parameter_count;
  ka_parameter parameters[KA_MAX_PARAMETERS];
  ka_declared declared[KA_MAX_PARAMETERS];
  int64_t required_group[3]; // from reqd_work_group_size, in OpenCL's order; else zeros
  bool narrow_index;         // a proof relies on ka_index() fitting an int

  ka_site *sites;
  int site_count;
  ka_symbol **variables; // the kernel's own, its parameters first
  int variable_count;
  struct ka_flow *flows;
  struct ka_fence *fences;
  int flow_count, fence_count;
  ka_place collective; // the first
  // The first shuffle under a branch on the lane, and under any condition of each other kind.
  ka_place lane_shuffle, varying_shuffle, partial_shuffle;
} ka_unit;

// Both keep pointers to `source` and `target`.
ka_unit *ka_unit_new(const ka_source *source, const ka_target *target, ka_error *error);
void ka_unit_free(ka_unit *unit);

// The value of a macro that the source or its defines leave as a whole number.
bool ka_unit_constant(ka_unit *unit, const char *name, int64_t *value, ka_error *error);

// A hash of the preprocessed text.
uint64_t ka_unit_hash(const ka_unit *unit);

// Whether a definition goes to the driver.
bool ka_unit_keeps(const ka_unit *unit, const ka_definition *definition);

// Whether a variable is private and may be large.
static inline bool ka_is_bulky(const ka_symbol *symbol) {
  return (symbol->rank || symbol->is_struct) && !symbol->is_type &&
         symbol->type.space == KA_SPACE_PRIVATE;
}

// Whether the site's subscript is ka_index(), which the host can check at launch.
bool ka_site_is_index(const ka_site *site);

// Adds "file:line: what went wrong" for a fault that the site reported.
void ka_site_describe(const ka_unit *unit, int number, int64_t index, int64_t length,
                      const char *label, ka_text *text);
