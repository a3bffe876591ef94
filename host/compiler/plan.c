#include "compiler/plan.h"

bool ka_site_is_live(const ka_site *site, const ka_variant *variant) {
  if (site->role == KA_ROLE_AGREED)
    return variant->checked && (!site->only_if_emulated || variant->shuffle == KA_SHUFFLE_EMULATED);
  if (!site->array) return true;
  return variant->checked && !site->array->modified && !(variant->proved && ka_site_is_index(site));
}

const ka_dtype *ka_parameter_dtype(const ka_unit *unit, const ka_variant *variant, int position) {
  const ka_ctype *type = &unit->parameters[position].type;
  if (type->base == KA_BASE_INDEX) return &ka_dtypes[variant->index32 ? KA_I32 : KA_I64];
  return type->base == KA_BASE_GENERIC ? variant->bindings[position].dtype : type->dtype;
}

static bool holds_anywhere(const ka_unit *unit, const ka_variant *variant, ka_type_id id) {
  for (int i = 0; i < unit->parameter_count; i++) {
    const ka_dtype *dtype = ka_parameter_dtype(unit, variant, i);
    if (dtype && ka_dtype_holds(dtype, id)) return true;
  }
  return false;
}

bool ka_computes_half(const ka_unit *unit, const ka_variant *variant) {
  return unit->target->half != KA_HALF_NONE &&
         (unit->uses & KA_USES_HALF || holds_anywhere(unit, variant, KA_F16));
}

static void add(ka_plan *plan, ka_hidden_kind kind, int parameter, int axis) {
  plan->hidden[plan->count++] = (ka_hidden){(uint8_t)kind, (uint8_t)parameter, (uint8_t)axis};
}

void ka_plan_make(const ka_unit *unit, const ka_variant *variant, ka_plan *plan) {
  bool tested[KA_MAX_PARAMETERS] = {0};
  plan->count = 0;
  plan->reports = plan->probes = plan->votes = false;
  for (const ka_site *site = unit->sites + 1; site < unit->sites + unit->site_count; site++) {
    if (!ka_site_is_live(site, variant)) continue;
    plan->reports = true;
    plan->votes |= site->role == KA_ROLE_AGREED;
    plan->probes |= site->is_affine && variant->layout == KA_LAYOUT_SWEPT;
    if (site->role == KA_ROLE_SUBSCRIPT && site->array->parameter >= 0)
      tested[site->array->parameter] = true;
  }
  for (int i = 0; i < unit->parameter_count; i++) {
    const ka_parameter *parameter = &unit->parameters[i];
    const ka_binding *binding = &variant->bindings[i];
    if (ka_takes_array(parameter) && !binding->twin) add(plan, KA_HIDDEN_OFFSET, i, 0);
    if (tested[i] || parameter->measured) add(plan, KA_HIDDEN_LENGTH, i, 0);
    if (tested[i] && ka_takes_scratch(parameter) && ka_uses_sinks(unit))
      add(plan, KA_HIDDEN_SINK, i, 0);
    for (int d = 0; d < binding->ndim; d++) add(plan, KA_HIDDEN_DIM, i, d);
    for (int d = 0; d < parameter->rank - binding->dense; d++) add(plan, KA_HIDDEN_STRIDE, i, d);
  }
  for (int d = 0; d < variant->ndims; d++) add(plan, KA_HIDDEN_RANGE, 0, d);
  for (int d = 0; d < 3 && variant->layout == KA_LAYOUT_FOLDED; d++)
    add(plan, KA_HIDDEN_FIRST_GROUP, 0, d);
  if (variant->layout == KA_LAYOUT_SWEPT) add(plan, KA_HIDDEN_STRETCH, 0, 0);
  if (plan->reports) add(plan, KA_HIDDEN_FAULT, 0, 0);
  if (plan->reports) add(plan, KA_HIDDEN_TAG, 0, 0);
  // Drivers add arguments of their own to a function that prints.
  plan->callable = variant->layout == KA_LAYOUT_SWEPT && unit->target->callable &&
                   !(unit->uses & KA_USES_PRINTF);
  if (plan->callable) add(plan, KA_HIDDEN_ADDRESS, 0, 0);
}

static bool check_shuffles(const ka_unit *unit, const ka_variant *variant, ka_error *error) {
  if (unit->uses & KA_USES_BALLOT && variant->subgroup > 64)
    return KA_FAIL(error,
                   "kernel '%s': ka_ballot holds 64 lanes, but this sub-group has %d; use a group "
                   "of at most 64, or set `subgroup`",
                   unit->name, variant->subgroup);
  if (variant->shuffle != KA_SHUFFLE_EMULATED || !(unit->uses & KA_USES_SHUFFLE)) return true;
  int size = ka_variant_group_size(variant);
  ka_place place = unit->lane_shuffle;
  if (size > variant->subgroup)
    place = size % variant->subgroup ? unit->partial_shuffle : unit->varying_shuffle;
  return !place.file ||
         ka_place_fail(
             place, error,
             "kernel '%s': sub-groups of %d are emulated on this device, so the whole group "
             "must reach this call, but it is under a branch on the lane or the sub-group; "
             "move it out of the branch%s",
             unit->name, variant->subgroup,
             unit->lane_shuffle.file ? "" : ", or leave out the `subgroup` option");
}

bool ka_variant_check(const ka_unit *unit, const ka_variant *variant, ka_error *error) {
  if (!unit->target->fp64 && holds_anywhere(unit, variant, KA_F64))
    return KA_FAIL(error, "kernel '%s' needs f64, but this device lacks fp64; use f32", unit->name);
  for (int i = 0; i < unit->parameter_count; i++)
    if (unit->target->half == KA_HALF_NONE && !(unit->uses & KA_USES_HALF_IO) &&
        unit->declared[i].symbol->accessed &&
        ka_parameter_dtype(unit, variant, i) == &ka_dtypes[KA_F16])
      return KA_FAIL(error,
                     "kernel '%s': this device cannot compute with f16; reach '%s' through "
                     "vload_half and vstore_half",
                     unit->name, unit->parameters[i].name);
  return check_shuffles(unit, variant, error);
}
