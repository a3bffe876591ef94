// Finds two kinds of loop that count up by one, with no other loop or collective inside.
//
// A short loop is `for (int k = A; k < B; k++)` between small constants. PoCL unrolls nothing
// unasked, and a sweep vectorises only once they are gone.
//
// A counted loop has any A and B. One test of those stands in for the checks of the subscripts `k`.
#include "compiler/condition.h"
#include "compiler/walker.h"

// The driver takes about a second over MOST_COST, and longer over a check than over other tokens.
enum { MOST_COST = 4000, MOST_IN_ALL = 2 * MOST_COST, CHECK_COST = 20, NOT_SHORT = -1 };

// A short expression in numbers below 100, which therefore means the same in any integer type.
static bool read_constant(ka_unit *unit, int at, int end, int64_t *value) {
  enum { MOST_TOKENS = 15, MOST_PRODUCTS = 2 };
  if (at >= end || end - at > MOST_TOKENS) return false;
  int products = 0;
  for (const ka_token *token = unit->tokens.at + at; token < unit->tokens.at + end; token++) {
    const size_t digits = strspn(token->word->text, "0123456789");
    if (digits ? digits > 2 || token->word->text[digits] : !ka_is_among(token, "+ - * / ( )"))
      return false;
    products += ka_is(token, "*");
  }
  if (products > MOST_PRODUCTS) return false;
  *value = ka_evaluate(&unit->job, (ka_tokens){unit->tokens.at + at, end - at},
                       unit->tokens.at[at].place);
  return true;
}

static bool steps_by_one(const ka_unit *unit, const ka_word *name, int at, int end) {
  const bool leads = ka_token_at(unit, at)->word == name;
  if (end - at == 3) return leads && ka_reads(unit, at + 1, "+=") && ka_reads(unit, at + 2, "1");
  return end - at == 2 && ka_reads(unit, at + leads, "++") &&
         ka_token_at(unit, at + !leads)->word == name;
}

ka_count ka_read_count(ka_unit *unit, ka_symbol *counter, int test, int step, int close) {
  if (counter->value_end != test - 1 || ka_token_at(unit, test)->word != counter->word ||
      !ka_reads(unit, test + 1, "< <=") || !steps_by_one(unit, counter->word, step, close))
    return (ka_count){0};
  const ka_count other = {counter, test, step, 0, 0};
  int64_t first, last;
  if (!read_constant(unit, counter->value_begin, counter->value_end, &first) ||
      !read_constant(unit, test + 2, step - 1, &last))
    return other;
  const int64_t turns = last - first + ka_reads(unit, test + 1, "<=");
  const ka_dtype *dtype = counter->type.dtype;
  const bool may_wrap = first < 0 && dtype && dtype->id != KA_I32 && dtype->id != KA_I64;
  return turns < 1 || may_wrap ? other : (ka_count){counter, test, step, (int)first, (int)turns};
}

// A `goto` from outside would come to it with any value in the counter.
static bool is_label(const ka_unit *unit, int at) {
  return ka_reads(unit, at + 1, ":") && !ka_reads(unit, at, "default") &&
         ka_token_at(unit, at)->kind == KA_TOKEN_NAME && ka_reads(unit, at - 1, "{ } ;");
}

static long unrolled_cost(const ka_unit *unit, int at, int end) {
  long cost = 0;
  while (at < end) {
    const ka_note *note = &unit->notes[at];
    if (note->loop) {
      cost += note->loop->cost;
      at = note->loop->end;
      continue;
    }
    if (ka_uses_at(unit, at) & KA_USES_LOOP || is_label(unit, at)) return NOT_SHORT;
    cost += ka_cost_at(unit, at++) + (note->site ? CHECK_COST : 0);
  }
  return cost;
}

static bool has_own_hint(const ka_unit *unit, int at) {
  return ka_token_at(unit, at - 1)->kind == KA_TOKEN_PRAGMA ||
         (ka_reads(unit, at - 1, ")") &&
          ka_reads(unit, unit->notes[at - 1].match - 1, "__attribute__"));
}

static bool note_short(ka_unit *unit, ka_count count, int at, int end) {
  const long turn = unrolled_cost(unit, ka_after(unit, at + 1), end);
  const long added = turn * (count.turns - 1);
  if (turn == NOT_SHORT || turn + added > MOST_COST || unit->unrolled + added > MOST_IN_ALL)
    return false;
  unit->unrolled += added;
  ka_loop *loop = ka_job_alloc(&unit->job, sizeof *loop);
  *loop = (ka_loop){count.first, count.turns, end, turn + added, has_own_hint(unit, at)};
  unit->notes[at].loop = count.counter->loop = loop;
  return true;
}

// Whether the whole test is `k < B`, and the only way into the body is through it.
static bool is_counted(const ka_unit *unit, ka_count count, int body, int end) {
  static const char looser[] = "< > <= >= == != & ^ | && || ? , = += -= *= /= %= &= |= ^= <<= >>=";
  const int bound = count.test + 2, bound_end = count.step - 1;
  return ka_reads(unit, count.test + 1, "<") && bound < bound_end &&
         count.counter->value_begin < count.counter->value_end &&
         ka_find(unit, bound, bound_end, looser) == bound_end &&
         !ka_holds_any(unit, bound, bound_end, "{") &&
         !ka_holds_any(unit, body, end, "for while do case default") &&
         !ka_holds_any(unit, unit->kernel->body, unit->kernel->end, "goto");
}

static void note_counted(ka_unit *unit, ka_count count, int body) {
  ka_counted *counted = ka_job_alloc(&unit->job, sizeof *counted);
  *counted = (ka_counted){count.test, count.step, unit->site_count, unit->site_count};
  for (; counted->first_site > 1 && unit->sites[counted->first_site - 1].token >= body;) {
    ka_site *site = &unit->sites[--counted->first_site];
    if (site->array && site->array->parameter >= 0 && site->end == site->begin + 1 &&
        unit->notes[site->begin].symbol == count.counter)
      site->counted = unit->notes[count.test - 1].counted = counted;
  }
  if (unit->notes[count.test - 1].counted) unit->notes[count.test - 1].role = KA_ROLE_COUNTED;
}

void ka_note_loop(ka_unit *unit, ka_count count, int at, int end) {
  const int body = ka_after(unit, at + 1);
  if (count.turns && note_short(unit, count, at, end)) return;
  if (is_counted(unit, count, body, end)) note_counted(unit, count, body);
}

void ka_discount_short_loops(ka_unit *unit) {
  if (!(unit->uses & KA_USES_LOOP)) return;
  const long cost = unrolled_cost(unit, unit->kernel->body, unit->kernel->end);
  if (cost == NOT_SHORT) return;
  unit->uses &= ~(unsigned)KA_USES_LOOP;
  unit->cost = cost;
}
