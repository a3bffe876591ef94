// Everything that comes before the user's text.
#include "compiler/writer.h"
#include "support/embedded.h"

#include <stdio.h>

bool ka_renames_half(const ka_writer *w) {
  return w->computes_half && !(w->unit->uses & KA_USES_HALF_IO);
}

bool ka_routes_maths(const ka_writer *w) {
  return w->variant->layout == KA_LAYOUT_SWEPT && !w->unit->source->embedded;
}

static void write_constants(ka_writer *w) {
  const ka_variant *variant = w->variant;
  const ka_target *target = w->unit->target;
  const struct {
    const char *name;
    int value;
  } constants[] = {
      {"NDIMS", variant->ndims},
      {"GROUP_SIZE", ka_variant_group_size(variant)},
      {"SUBGROUP_SIZE", variant->subgroup ? variant->subgroup : 1},
      {"SWEPT", variant->layout == KA_LAYOUT_SWEPT},
      {"ROW", variant->row},
      {"PROBES", w->plan->probes},
      {"CALLABLE", w->plan->callable},
      {"SLOT_BYTES", KA_SLOT_BYTES},
      {"DIRECT", variant->layout == KA_LAYOUT_DIRECT},
      {"RUNS_INACTIVE", (w->unit->uses & KA_USES_ACTIVE) != 0},
      {"SINKS", ka_uses_sinks(w->unit)},
      {"SINK_OFFSET", KA_SINK_OFFSET},
      {"SHUFFLE_EMULATED", variant->shuffle == KA_SHUFFLE_EMULATED},
      {"SHUFFLE_PTX", variant->shuffle == KA_SHUFFLE_PTX},
      {"SHUFFLE_EXTENSION", variant->shuffle == KA_SHUFFLE_EXTENSION},
      {"GPU", target->gpu_shape},
      {"SWEEPS", target->sweeps},
      {"PTX", target->shuffle == KA_SHUFFLE_PTX},
      {"FP64", target->fp64},
      {"VECTOR_BYTES", target->vector_bytes},
      {"HALF", w->computes_half},
  };
  for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
    KA_WRITE(w, "#define KA_%s %d\n", constants[i].name, constants[i].value);
  KA_WRITE(w, "#define ka_group_size(d) ((ka_int)(");
  for (int d = 0; d < variant->ndims; d++) KA_WRITE(w, "(d) == %d ? %d : ", d, variant->group[d]);
  KA_WRITE(w, "1))\n");
}

static void write_basic_types(ka_writer *w) {
  const ka_target *target = w->unit->target;
  const char *index = w->variant->index32 ? "int" : "long";
  if (target->fp64) KA_WRITE(w, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
  if (target->half == KA_HALF_NATIVE || target->half == KA_HALF_BASIC)
    KA_WRITE(w, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\ntypedef half ka_half;\n");
  if (target->half == KA_HALF_FLOAT16) KA_WRITE(w, "typedef _Float16 ka_half;\n");
  KA_WRITE(w, "typedef %s ka_int;\ntypedef u%s ka_uint;\n", index, index);
}

// The driver cannot see the embedded files, so a part's `#include "prelude/..."` is filled in here.
static void write_part(ka_writer *w, const char *name, size_t length) {
  static const char directive[] = "\n#include \"";
  char path[64];
  snprintf(path, sizeof path, "kernels/%.*s", (int)length, name);
  const char *text = ka_embedded_find(path)->data;
  for (const char *line; (line = strstr(text, directive));) {
    KA_WRITE(w, "\n%.*s", (int)(line - text), text);
    text = line + strlen(directive);
    write_part(w, text, strcspn(text, "\""));
    text += strcspn(text, "\n");
  }
  KA_WRITE(w, "\n%s", text);
}

static void write_prelude(ka_writer *w, unsigned uses) {
  const struct {
    const char *name;
    bool needed;
  } parts[] = {
      {"prelude/base.cl", true},
      {"prelude/index.cl", true},
      {"prelude/sweep.cl", w->variant->layout == KA_LAYOUT_SWEPT},
      {"prelude/array.cl", w->plan->reports},
      {"prelude/subgroup.cl", uses & (KA_USES_SUBGROUP | KA_USES_SLOTS)},
      {"prelude/group.cl", uses & KA_USES_SLOTS},
      {"prelude/atomic.cl", uses & KA_USES_ATOMIC},
      {"prelude/math.cl", uses & (KA_USES_RANDOM | KA_USES_OWN_MATHS) ||
                              (uses & KA_USES_ROUTED_MATHS && ka_routes_maths(w))},
      {"prelude/random.cl", uses & KA_USES_RANDOM},
  };
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    if (parts[i].needed) write_part(w, parts[i].name, strlen(parts[i].name));
}

// Whether the struct is declared under its own name, which the source has left free.
static bool is_announced(const ka_writer *w, const ka_dtype *dtype) {
  for (int i = 0; i < w->unit->own_struct_count; i++)
    if (w->unit->own_structs[i].dtype == dtype) return false;
  for (const ka_dtype *const *listed = w->unit->source->types; *listed; listed++)
    if (*listed == dtype) return true;
  return false;
}

// A struct that arrives unannounced must not take a name that the source may be using.
void ka_write_type(ka_writer *w, const ka_dtype *dtype) {
  if (dtype->id == KA_F16 && ka_renames_half(w))
    KA_WRITE(w, "ka_half");
  else if (dtype->id == KA_STRUCT && !is_announced(w, dtype))
    KA_WRITE(w, "ka_struct_%s", dtype->name);
  else
    KA_WRITE(w, "%s", dtype->c_name);
}

static void declare_struct(ka_writer *w, const ka_dtype *dtype, ka_text *declared) {
  if (dtype->id != KA_STRUCT) return;
  for (size_t at = 0; at < declared->length; at += sizeof(const void *))
    if (memcmp(declared->data + at, (const void *)&dtype, sizeof(const void *)) == 0) return;
  ka_text_add(declared, (const void *)&dtype, sizeof(const void *));
  for (int i = 0; i < dtype->field_count; i++) declare_struct(w, dtype->fields[i].dtype, declared);
  KA_WRITE(w, "typedef struct ");
  ka_write_type(w, dtype);
  KA_WRITE(w, " {\n");
  for (const ka_field *field = dtype->fields; field < dtype->fields + dtype->field_count; field++) {
    KA_WRITE(w, "  ");
    if (field->dtype->id != KA_F16)
      ka_write_type(w, field->dtype);
    else
      KA_WRITE(w, "%s", w->unit->target->half == KA_HALF_NONE ? "ushort" : "ka_half");
    KA_WRITE(w, " %s;\n", field->name);
  }
  KA_WRITE(w, "} ");
  ka_write_type(w, dtype);
  KA_WRITE(w, ";\n");
}

static void write_user_types(ka_writer *w) {
  const ka_unit *unit = w->unit;
  ka_text declared = {0};
  unsigned letters = 0;
  KA_WRITE(w, "\n");
  for (const ka_dtype *const *dtype = unit->source->types; *dtype; dtype++)
    declare_struct(w, *dtype, &declared);
  for (int i = 0; i < unit->parameter_count; i++) {
    const ka_ctype *type = &unit->parameters[i].type;
    if (type->base != KA_BASE_GENERIC || letters & 1U << (type->letter - 'A')) continue;
    letters |= 1U << (type->letter - 'A');
    declare_struct(w, w->variant->bindings[i].dtype, &declared);
    KA_WRITE(w, "typedef ");
    ka_write_type(w, w->variant->bindings[i].dtype);
    KA_WRITE(w, " %c;\n", type->letter);
  }
  w->out->text.failed |= declared.failed;
  ka_text_free(&declared);
}

static void write_own_name(ka_writer *w, const ka_own_struct *own) {
  KA_WRITE(w, "%s%s", own->is_tag ? "struct " : "", own->dtype->name);
}

// A field that the source does not name, such as a part of a vector or an array, is not tested.
static void write_field_check(ka_writer *w, const ka_own_struct *own, const ka_field *field) {
  const int close = w->unit->notes[own->members].match;
  const int at = ka_find(w->unit, own->members + 1, close, field->name);
  if (at == close || !ka_reads(w->unit, at + 1, "; ,")) return;
  const ka_type_id id = field->dtype->id;
  ka_write_line(w, w->unit->tokens.at[at].place);
  KA_WRITE(w, "_Static_assert(__builtin_offsetof(");
  write_own_name(w, own);
  KA_WRITE(w, ", %s) == %zu", field->name, field->offset);
  if (id != KA_STRUCT && id != KA_BOOL && id != KA_F16) {
    KA_WRITE(w, " && __builtin_types_compatible_p(%s, __typeof__(((", field->dtype->c_name);
    write_own_name(w, own);
    KA_WRITE(w, " *)0)->%s))", field->name);
  }
  KA_WRITE(w, ", \"'%s' differs from the `types` option, where it is %s at byte %zu\");",
           field->name, field->dtype->name, field->offset);
}

void ka_write_layout_checks(ka_writer *w) {
  for (int i = 0; i < w->unit->own_struct_count; i++) {
    const ka_own_struct *own = &w->unit->own_structs[i];
    ka_write_line(w, w->unit->tokens.at[own->name].place);
    KA_WRITE(w, "_Static_assert(sizeof(");
    write_own_name(w, own);
    KA_WRITE(w, ") == %zu, \"'%s' differs from the `types` option, where it has %zu bytes\");",
             own->dtype->size, own->dtype->name, own->dtype->size);
    for (int f = 0; own->members && f < own->dtype->field_count; f++)
      write_field_check(w, own, &own->dtype->fields[f]);
  }
}

void ka_write_preamble(ka_writer *w) {
  unsigned uses = 0;
  for (int i = 0; i < w->unit->definition_count; i++)
    if (ka_unit_keeps(w->unit, w->unit->definitions[i]))
      uses |= w->unit->definitions[i]->function->uses;
  write_constants(w);
  write_basic_types(w);
  write_prelude(w, uses);
  write_user_types(w);
}
