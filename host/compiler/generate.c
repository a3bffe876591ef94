// The kernel's entry: a signature of the host's making, and the lines that turn its arguments into
// the parameters that the user declared.
#include "compiler/writer.h"

#define RESTRICT "restrict __restrict __restrict__"

static bool has_twin(const ka_writer *w, int position) {
  for (int i = 0; i < w->unit->parameter_count; i++)
    if (w->variant->bindings[i].twin == position + 1) return true;
  return w->variant->bindings[position].twin;
}

// Stores through a restrict pointer may move across barriers, so with those only reads get it.
static bool is_restricted(const ka_writer *w, int position) {
  return w->variant->distinct &&
         !(w->unit->uses & KA_USES_COLLECTIVE &&
           (w->unit->parameters[position].written || has_twin(w, position)));
}

static const char *space_of(const ka_parameter *parameter) {
  static const char *const names[] = {"private", "global", "constant", "local"};
  return names[parameter->type.space];
}

static void write_raw_parameter(ka_writer *w, int position) {
  const ka_parameter *parameter = &w->unit->parameters[position];
  const ka_dtype *dtype = ka_parameter_dtype(w->unit, w->variant, position);
  if (ka_takes_scratch(parameter)) {
    KA_WRITE(w, "local uint4 *");
  } else if (ka_takes_array(parameter)) {
    KA_WRITE(w, "%s char *%s", space_of(parameter), is_restricted(w, position) ? "restrict " : "");
  } else {
    bool as_float = dtype->id == KA_F16 && parameter->type.width == 1;
    if (parameter->type.width > 1)
      KA_WRITE(w, "%s%d", dtype->c_name, parameter->type.width);
    else if (dtype->id == KA_STRUCT)
      KA_WRITE(w, "%s", parameter->spelling);
    else
      ka_write_type(w, as_float ? &ka_dtypes[KA_F32] : dtype);
    KA_WRITE(w, " ");
  }
  KA_WRITE(w, "ka_raw_%s", parameter->name);
}

// Twins share one pointer, so that the driver knows of their overlap exactly.
void ka_write_initial_value(ka_writer *w, int position) {
  const ka_parameter *parameter = &w->unit->parameters[position];
  int twin = w->variant->bindings[position].twin;
  const char *name = twin ? w->unit->parameters[twin - 1].name : parameter->name;
  if (parameter->type.pointers) KA_WRITE(w, "(%s void *)", space_of(parameter));
  if (ka_takes_array(parameter))
    KA_WRITE(w, "(ka_raw_%s + ka_offset_%s)", name, name);
  else
    KA_WRITE(w, "ka_raw_%s", name);
}

void ka_write_declaration(ka_writer *w, int position) {
  const ka_declared *declared = &w->unit->declared[position];
  for (int at = declared->begin; at < declared->end; at = ka_after(w->unit, at)) {
    if (ka_reads(w->unit, at, RESTRICT " [")) continue;
    if (ka_reads(w->unit, at + 1, "[")) KA_WRITE(w, " *");
    ka_write_tokens(w, at, ka_after(w->unit, at));
  }
}

void ka_write_hidden_parameter(ka_writer *w, ka_hidden hidden) {
  if (hidden.kind == KA_HIDDEN_FAULT)
    KA_WRITE(w, "global ka_fault *");
  else if (hidden.kind == KA_HIDDEN_ADDRESS)
    KA_WRITE(w, "global ulong *");
  else
    KA_WRITE(w, hidden.kind == KA_HIDDEN_OFFSET ? "long "
                : hidden.kind == KA_HIDDEN_TAG  ? "uint "
                                                : "ka_int ");
  ka_write_hidden(w, hidden);
}

// The user's own attributes, but for the group, which the variant has taken over.
static void write_attributes(ka_writer *w) {
  const ka_unit *unit = w->unit;
  for (int at = unit->kernel->begin; at < unit->kernel->body; at = ka_after(unit, at)) {
    const int end = ka_after(unit, at + 1);
    if (!ka_reads(unit, at, "__attribute__") ||
        ka_find(unit, at + 3, end, "reqd_work_group_size vec_type_hint") < end)
      continue;
    ka_write_tokens(w, at, end);
    KA_WRITE(w, "\n");
  }
  // Says that a lone item is vectorised already. Intel's runtime would try for seconds otherwise.
  if (ka_variant_group_size(w->variant) == 1)
    KA_WRITE(w, "__attribute__((vec_type_hint(uint4)))\n");
}

void ka_write_arguments(ka_writer *w, bool declared, const char *before, const char *between) {
  const int own = w->unit->parameter_count;
  for (int i = 0; i < own + w->plan->count; i++) {
    KA_WRITE(w, "%s%s", i ? between : "", before);
    if (i >= own)
      (declared ? ka_write_hidden_parameter : ka_write_hidden)(w, w->plan->hidden[i - own]);
    else if (declared)
      write_raw_parameter(w, i);
    else
      KA_WRITE(w, "ka_raw_%s", w->unit->parameters[i].name);
  }
}

void ka_write_signature(ka_writer *w) {
  const ka_variant *variant = w->variant;
  int group[3] = {ka_variant_group_size(variant), 1, 1};
  for (int d = 0; d < variant->ndims && variant->layout == KA_LAYOUT_DIRECT; d++)
    group[d] = variant->group[variant->ndims - 1 - d];
  KA_WRITE(w, "kernel __attribute__((reqd_work_group_size(%d, %d, %d)))\n", group[0], group[1],
           group[2]);
  if (variant->shuffle == KA_SHUFFLE_EXTENSION)
    KA_WRITE(w, "__attribute__((intel_reqd_sub_group_size(%d)))\n", variant->subgroup);
  write_attributes(w);
  KA_WRITE(w, "void " KA_KERNEL_PREFIX "%s(", w->unit->name);
  ka_write_arguments(w, true, "", ", ");
  KA_WRITE(w, ") {\n");
}

void ka_write_context(ka_writer *w) {
  bool has_slots = w->unit->uses & KA_USES_SLOTS;
  if (has_slots) KA_WRITE(w, "  local ulong ka_slots[KA_SLOTS];\n");
  if (w->plan->votes) KA_WRITE(w, "  local int ka_votes[3];\n");
  KA_WRITE(w, "  ka_item ka_self = {.range = {");
  for (int d = 0; d < w->variant->ndims; d++) KA_WRITE(w, d ? ", ka_range%d" : "ka_range%d", d);
  KA_WRITE(w, "}%s%s%s};\n", w->plan->reports ? ", .fault = ka_faults, .tag = ka_tag" : "",
           has_slots ? ", .slots = ka_slots" : "", w->plan->votes ? ", .votes = ka_votes" : "");
  if (w->variant->layout == KA_LAYOUT_FOLDED)
    KA_WRITE(w, "  ka_unfold(&ka_self, ka_first_group0, ka_first_group1, ka_first_group2);\n");
  KA_WRITE(w, "  KA_CONTEXT = &ka_self;");
}

static void write_grouped(ka_writer *w) {
  const ka_unit *unit = w->unit;
  ka_write_line(w, unit->tokens.at[unit->kernel->name].place);
  ka_write_signature(w);
  ka_write_context(w);
  if (!(unit->uses & (KA_USES_ACTIVE | KA_USES_COLLECTIVE)))
    KA_WRITE(w, "\n  if (!ka_active()) return;");
  w->indent = 1;
  for (int i = 0; i < unit->parameter_count; i++) {
    w->place = (ka_place){0};
    ka_write_declaration(w, i);
    KA_WRITE(w, " = ");
    ka_write_initial_value(w, i);
    KA_WRITE(w, ";");
  }
  ka_write_tokens(w, unit->kernel->body + 1, unit->kernel->end);
}

bool ka_generate(const ka_unit *unit, const ka_variant *variant, const ka_plan *plan,
                 ka_generated *generated, ka_error *error) {
  ka_writer w = {unit, variant, plan, generated, ka_computes_half(unit, variant), .line = 1};
  *generated = (ka_generated){0};
  ka_write_preamble(&w);
  int at = 0;
  for (int i = 0; i < unit->definition_count; i++) {
    const ka_definition *definition = unit->definitions[i];
    ka_write_tokens(&w, at, definition->begin);
    w.definition = definition;
    at = definition->end;
    if (!ka_unit_keeps(unit, definition)) continue;
    if (definition != unit->kernel)
      ka_write_tokens(&w, definition->begin, definition->end);
    else if (variant->layout == KA_LAYOUT_SWEPT)
      ka_write_swept(&w);
    else
      write_grouped(&w);
  }
  ka_write_tokens(&w, at, unit->tokens.count);
  ka_write_layout_checks(&w);
  KA_WRITE(&w, "\n");
  if (!generated->text.failed && !generated->origins.failed) return true;
  ka_generated_free(generated);
  return KA_FAIL(error, "kernel '%s': out of memory", unit->name);
}

void ka_generated_free(ka_generated *generated) {
  ka_text_free(&generated->text);
  ka_text_free(&generated->origins);
}

ka_place ka_generated_place(const ka_generated *generated, int line) {
  ka_origin origin, found = {0};
  for (size_t at = 0; at < generated->origins.length; at += sizeof origin) {
    memcpy(&origin, generated->origins.data + at, sizeof origin);
    if (origin.line > line) break;
    found = origin;
  }
  return found.place;
}
