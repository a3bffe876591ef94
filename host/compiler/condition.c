#include "compiler/condition.h"

#include "compiler/macro.h"

#include <stdlib.h>

typedef struct {
  uint64_t bits;
  bool is_unsigned;
} value;

typedef struct {
  ka_job *job;
  ka_tokens rest;
  ka_place place;
  int depth;
  int unused; // above 0 on the side of `&&`, `||` or `?:` that does not count
} parser;

// From the loosest to the tightest.
static const char *const operators[] = {"||",    "&&",        "|",     "^",   "&",
                                        "== !=", "< > <= >=", "<< >>", "+ -", "* / %"};
enum { LEVELS = sizeof operators / sizeof *operators };

static value conditional(parser *p);

static bool accept(parser *p, const char *texts) {
  if (p->rest.count == 0 || !ka_is_among(p->rest.at, texts)) return false;
  p->rest = ka_tokens_from(p->rest, 1);
  return true;
}

static void expect(parser *p, const char *text) {
  if (!accept(p, text)) ka_job_fail(p->job, p->place, "this expression lacks a '%s'", text);
}

static void descend(parser *p) {
  if (++p->depth > KA_MAX_NESTING)
    ka_job_fail(p->job, p->place, "this expression nests deeper than the limit of %d",
                KA_MAX_NESTING);
}

static value literal(parser *p, const ka_token *token) {
  const char *text = token->word->text;
  if (ka_is_among(token, "KA_NDIMS KA_GROUP_SIZE KA_SUBGROUP_SIZE KA_NUM_SUBGROUPS"))
    ka_job_fail(
        p->job, p->place,
        "%s is chosen at launch, after #if is read; write a plain `if`, which costs nothing", text);
  if (token->kind == KA_TOKEN_NAME) return (value){ka_is(token, "true"), false};
  if (text[0] == '\'' && token->word->length == 3) return (value){(unsigned char)text[1], false};
  char *suffix;
  uint64_t bits = strtoull(text, &suffix, 0);
  if (token->kind != KA_TOKEN_NUMBER || suffix[strspn(suffix, "uUlL")])
    ka_job_fail(p->job, p->place, "expected a whole number, not %s", text);
  return (value){bits, strpbrk(suffix, "uU") || bits > INT64_MAX};
}

static value unary(parser *p) {
  if (p->rest.count == 0) ka_job_fail(p->job, p->place, "this expression lacks a value");
  const ka_token *token = p->rest.at;
  p->rest = ka_tokens_from(p->rest, 1);
  if (!ka_is_among(token, "( + - ~ !")) return literal(p, token);
  descend(p);
  value v = ka_is(token, "(") ? conditional(p) : unary(p);
  p->depth--;
  switch (token->word->text[0]) {
  case '(': expect(p, ")"); return v;
  case '-': return (value){-v.bits, v.is_unsigned};
  case '~': return (value){~v.bits, v.is_unsigned};
  case '!': return (value){!v.bits, false};
  default: return v;
  }
}

static uint64_t divide(parser *p, uint64_t a, uint64_t b, bool is_unsigned) {
  if (b == 0 && !p->unused) ka_job_fail(p->job, p->place, "this expression divides by zero");
  if (b == 0) return 0;
  if (is_unsigned) return a / b;
  return (int64_t)b == -1 ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static value apply(parser *p, const ka_token *op, value left, value right) {
  uint64_t a = left.bits, b = right.bits;
  bool is_unsigned = left.is_unsigned || right.is_unsigned;
  bool less = is_unsigned ? a < b : (int64_t)a < (int64_t)b;
  if (ka_is(op, "||")) return (value){a || b, false};
  if (ka_is(op, "&&")) return (value){a && b, false};
  if (ka_is(op, "<<")) return (value){a << (b & 63), left.is_unsigned};
  if (ka_is(op, ">>"))
    return (value){left.is_unsigned ? a >> (b & 63) : (uint64_t)((int64_t)a >> (b & 63)),
                   left.is_unsigned};
  bool or_equal = op->word->length == 2;
  switch (op->word->text[0]) {
  case '=': return (value){a == b, false};
  case '!': return (value){a != b, false};
  case '<': return (value){a == b ? or_equal : less, false};
  case '>': return (value){a == b ? or_equal : !less, false};
  case '|': return (value){a | b, is_unsigned};
  case '^': return (value){a ^ b, is_unsigned};
  case '&': return (value){a & b, is_unsigned};
  case '+': return (value){a + b, is_unsigned};
  case '-': return (value){a - b, is_unsigned};
  case '*': return (value){a * b, is_unsigned};
  case '/': return (value){divide(p, a, b, is_unsigned), is_unsigned};
  default: return (value){a - divide(p, a, b, is_unsigned) * b, is_unsigned};
  }
}

static value binary(parser *p, int level) {
  if (level == LEVELS) return unary(p);
  value left = binary(p, level + 1);
  for (const ka_token *op = p->rest.at; accept(p, operators[level]); op = p->rest.at) {
    bool decided = ka_is(op, left.bits ? "||" : "&&");
    p->unused += decided;
    value right = binary(p, level + 1);
    p->unused -= decided;
    left = apply(p, op, left, right);
  }
  return left;
}

static value branch(parser *p, bool taken) {
  descend(p);
  p->unused += !taken;
  value v = conditional(p);
  p->unused -= !taken;
  p->depth--;
  return v;
}

static value conditional(parser *p) {
  value test = binary(p, 0);
  if (!accept(p, "?")) return test;
  value yes = branch(p, test.bits != 0);
  expect(p, ":");
  value no = branch(p, test.bits == 0);
  return (value){test.bits ? yes.bits : no.bits, yes.is_unsigned || no.is_unsigned};
}

static ka_tokens resolve_defined(ka_job *job, ka_tokens expression, ka_place place) {
  ka_tokens result = {0};
  for (parser p = {.job = job, .rest = expression, .place = place}; p.rest.count;) {
    bool asks = accept(&p, "defined"), enclosed = asks && accept(&p, "(");
    if (asks && (p.rest.count == 0 || p.rest.at->kind != KA_TOKEN_NAME))
      ka_job_fail(job, place, "'defined' needs a name");
    ka_token token = *p.rest.at;
    p.rest = ka_tokens_from(p.rest, 1);
    if (enclosed) expect(&p, ")");
    if (asks) {
      token.word = ka_intern(job, token.word->macro ? "1" : "0", 1);
      token.kind = KA_TOKEN_NUMBER;
    }
    ka_tokens_add(job, &result, token);
  }
  return result;
}

int64_t ka_evaluate(ka_job *job, ka_tokens expression, ka_place place) {
  ka_tokens expanded = {0};
  ka_macro_expand(job, resolve_defined(job, expression, place), &expanded);
  parser p = {.job = job, .rest = resolve_defined(job, expanded, place), .place = place};
  value result = conditional(&p);
  if (p.rest.count)
    ka_job_fail(job, place, "unexpected '%s' in this expression", p.rest.at->word->text);
  return (int64_t)result.bits;
}
