// The swept form of a kernel: its body as a function, a probe of its affine subscripts, and an
// entry that loops over them. kernels/prelude/sweep.cl holds the loop.
#include "compiler/writer.h"

static bool reaches_body(ka_hidden hidden) {
  return hidden.kind > KA_HIDDEN_OFFSET && hidden.kind <= KA_HIDDEN_SINK;
}

// What the body and the probe take, each after a comma: as parameters, or as the entry's arguments.
static void write_list(ka_writer *w, bool as_parameters) {
  for (int i = 0; i < w->unit->parameter_count; i++) {
    KA_WRITE(w, ", ");
    (as_parameters ? ka_write_declaration : ka_write_initial_value)(w, i);
  }
  for (int i = 0; i < w->plan->count; i++) {
    if (!reaches_body(w->plan->hidden[i])) continue;
    KA_WRITE(w, ", ");
    (as_parameters ? ka_write_hidden_parameter : ka_write_hidden)(w, w->plan->hidden[i]);
  }
}

static void begin_function(ka_writer *w, const char *start) {
  ka_write_line(w, w->unit->tokens.at[w->unit->kernel->name].place);
  KA_WRITE(w, "KA_INLINE %s", start);
  write_list(w, true);
  KA_WRITE(w, ")");
}

static bool is_wide(const ka_writer *w, const ka_symbol *term) {
  return term->type.dtype ? term->type.dtype->size == 8 : !w->variant->index32;
}

// Whether an affine expression is worked out partly in 64 bits.
static bool has_wide_factor(const ka_writer *w, int at, int end) {
  for (; at < end; at++) {
    const ka_symbol *symbol = w->unit->notes[at].symbol;
    if (symbol && symbol->term && is_wide(w, symbol)) return true;
    if (ka_reads(w->unit, at, "get_global_id get_global_size")) return true;
  }
  return !w->variant->index32;
}

typedef enum {
  VALUE, // in 64 bits that wrap
  BOUND, // a float that no part of the sum exceeds in size
} form;

static void write_affine(ka_writer *w, form as, int at, int end) {
  const ka_unit *unit = w->unit;
  for (int after; at < end; at = after) {
    const ka_token *token = &unit->tokens.at[at];
    const bool is_query = token->kind == KA_TOKEN_NAME && ka_reads(unit, at + 1, "(");
    after = is_query ? ka_after(unit, at + 1) : at + 1;
    if (token->kind == KA_TOKEN_SYMBOL) {
      KA_WRITE(w, " %s", as == BOUND && ka_is(token, "-") ? "+" : token->word->text);
    } else if (token->kind == KA_TOKEN_NAME && !is_query) {
      KA_WRITE(w, as == BOUND ? " ka_bound%d" : " (ulong)ka_term%d", unit->notes[at].symbol->term);
    } else {
      KA_WRITE(w, as == BOUND ? " KA_SIZE(" : " (ulong)(");
      ka_write_tokens(w, at, after);
      KA_WRITE(w, ")");
    }
  }
}

// A narrow term is exact if it fits, whatever wrapped on the way to it.
static void write_term(ka_writer *w, const ka_symbol *symbol) {
  const int term = symbol->term;
  KA_WRITE(w, "\n  const long ka_term%d = ", term);
  if (symbol->parameter >= 0)
    KA_WRITE(w, "%s", symbol->word->text);
  else
    write_affine(w, VALUE, symbol->value_begin, symbol->value_end);
  KA_WRITE(w, "; const float ka_bound%d =", term);
  if (symbol->parameter < 0 && is_wide(w, symbol))
    write_affine(w, BOUND, symbol->value_begin, symbol->value_end);
  else
    KA_WRITE(w, " KA_SIZE(ka_term%d)", term);
  KA_WRITE(w, ";");
  if (!is_wide(w, symbol)) KA_WRITE(w, " ka_sure &= ka_term%d == (int)ka_term%d;", term, term);
}

// A 32-bit part that overflows before it is widened would take the body 2^32 away from the probe.
static void write_test(ka_writer *w, const ka_site *site) {
  KA_WRITE(w, "\n  ka_sure &= KA_WITHIN(");
  write_affine(w, VALUE, site->begin, site->end);
  KA_WRITE(w, ", ");
  ka_write_length(w, site);
  KA_WRITE(w, ");");
  if (!has_wide_factor(w, site->begin, site->end)) return;
  KA_WRITE(w, " ka_sure &= KA_FITS_INT(");
  write_affine(w, BOUND, site->begin, site->end);
  KA_WRITE(w, ");");
}

// The short loops that the probe has begun, as where each ends.
typedef struct {
  int ends[KA_MAX_NESTING + 1], depth;
} nest;

static void leave_loops(ka_writer *w, nest *loops, int at) {
  for (; loops->depth > 0 && loops->ends[loops->depth - 1] <= at; loops->depth--)
    KA_WRITE(w, "\n  }");
}

static void begin_loop(ka_writer *w, nest *loops, const ka_symbol *counter) {
  const ka_loop *loop = counter->loop;
  KA_WRITE(w, "\n  for (long ka_term%d = %d; ka_term%d < %d; ka_term%d++) {", counter->term,
           loop->first, counter->term, loop->first + loop->turns, counter->term);
  KA_WRITE(w, " const float ka_bound%d = KA_SIZE(ka_term%d);", counter->term, counter->term);
  loops->ends[loops->depth++] = loop->end;
}

// Writes the terms from number `next` on that start before `at`, and returns the next one's number.
static int write_terms_before(ka_writer *w, nest *loops, int next, int at) {
  for (; next < w->unit->variable_count; next++) {
    const ka_symbol *symbol = w->unit->variables[next];
    if (!symbol->term) continue;
    if (symbol->value_begin > at) break;
    leave_loops(w, loops, symbol->value_begin);
    if (symbol->loop)
      begin_loop(w, loops, symbol);
    else
      write_term(w, symbol);
  }
  leave_loops(w, loops, at);
  return next;
}

// It has the body's short loops, terms and subscripts, in their order, and nothing else.
static void write_probe(ka_writer *w) {
  const ka_unit *unit = w->unit;
  nest loops = {0};
  int next = 0;
  begin_function(w, "bool ka_probe(KA_CONTEXT");
  KA_WRITE(w, " {\n  bool ka_sure = true;");
  for (const ka_site *site = unit->sites + 1; site < unit->sites + unit->site_count; site++) {
    if (!site->is_affine || !ka_site_is_live(site, w->variant)) continue;
    next = write_terms_before(w, &loops, next, site->begin);
    write_test(w, site);
  }
  leave_loops(w, &loops, unit->kernel->end);
  KA_WRITE(w, "\n  return ka_sure;\n}");
}

static void write_report(ka_writer *w) {
  KA_WRITE(w, "  if (ka_least == KA_NO_MISS) return;\n  const long ka_lengths[] = {0");
  for (int i = 1; i < w->unit->site_count; i++) {
    const ka_site *site = &w->unit->sites[i];
    KA_WRITE(w, ", ");
    if (site->array && ka_site_is_live(site, w->variant))
      ka_write_length(w, site);
    else
      KA_WRITE(w, "0");
  }
  KA_WRITE(w, "};\n  KA_REPORT(KA_MISS_SITE(ka_least), KA_MISS_INDEX(ka_least), "
              "ka_lengths[KA_MISS_SITE(ka_least)]);\n");
}

// The user's attributes are a kernel's, but the width of vectors must be said of the loop itself.
static void write_tuning(ka_writer *w) {
  ka_write_line(w, w->unit->tokens.at[w->unit->kernel->name].place);
  KA_WRITE(w, w->unit->source->embedded ? "KA_FULL_VECTORS " : "KA_WIDEST_VECTORS ");
}

static void write_sweep(ka_writer *w) {
  ka_write_context(w);
  KA_WRITE(w, "\n  long ka_least = KA_NO_MISS;\n  KA_SWEEP\n");
  if (w->plan->reports) write_report(w);
  KA_WRITE(w, "}");
}

static void write_as_kernel(ka_writer *w) {
  ka_write_signature(w);
  KA_WRITE(w, "  const size_t ka_share = get_global_id(0);\n");
  write_sweep(w);
}

// The sweep is a function, ka_call unpacks a block of arguments for it, and the kernel either goes
// through ka_call or tells the host where that is.
static void write_as_function(ka_writer *w) {
  KA_WRITE(w, "KA_APART void ka_sweep(size_t ka_share, ");
  ka_write_arguments(w, true, "", ", ");
  KA_WRITE(w, ") {\n");
  write_sweep(w);
  KA_WRITE(w, "\ntypedef struct __attribute__((packed)) {\n  ");
  ka_write_arguments(w, true, "KA_SLOT ", ";\n  ");
  KA_WRITE(w, ";\n} ka_block;\nKA_APART void ka_call(const ka_block *ka_in, size_t ka_share) {\n"
              "  KA_KEEP ka_sweep(ka_share, ");
  ka_write_arguments(w, false, "ka_in->", ", ");
  KA_WRITE(w, ");\n}\n");
  ka_write_signature(w);
  KA_WRITE(w, "  KA_CALL_OR_TELL(");
  ka_write_arguments(w, false, "", ", ");
  KA_WRITE(w, ")\n}");
}

void ka_write_swept(ka_writer *w) {
  begin_function(w, "void ka_body(KA_CONTEXT, ka_miss *ka_missed, bool ka_sure");
  ka_write_tokens(w, w->unit->kernel->body, w->unit->kernel->end);
  if (w->plan->probes) write_probe(w);
  KA_WRITE(w, "\n#define KA_ARGUMENTS ");
  write_list(w, false);
  write_tuning(w);
  (w->plan->callable ? write_as_function : write_as_kernel)(w);
  w->place = (ka_place){0};
}
