// How a range is laid over the device: its layout, its group and its sub-groups.
#include "runtime/enqueue.h"
#include "runtime/launch.h"

#include <inttypes.h>

enum {
  WARP = 32,             // and the run of items that a GPU reads in one go
  NARROWEST_NATIVE = 16, // a narrower sub-group wastes a CPU's vectors
  SUBGROUP_GROUP = 64,   // so that ka_ballot works where the sub-group is the whole group
  USUAL_GROUP = 256,
  // A sweep over many short rows is compiled for their length, so that it has no loop ends to
  // handle.
  SHORT_ROW = 32,
  MANY_ITEMS = 1 << 16,
};

static int64_t power_of_two_from(int64_t n) {
  int64_t power = 1;
  while (power < n) power *= 2;
  return power;
}

// Few sizes, as each is a compile. Items that loop may be slow, so a small range of them is cut
// finely enough to keep every compute unit busy.
static int default_group_size(const ka_launch *launch) {
  const ka_device *device = launch->reading->device;
  const unsigned uses = launch->reading->unit->uses;
  const bool gpu = device->traits.target.gpu_shape;
  const int64_t per_unit = launch->count / device->compute_units;
  if (uses & KA_USES_SUBGROUP || (uses & KA_USES_COLLECTIVE && !gpu)) return SUBGROUP_GROUP;
  if (uses & KA_USES_COLLECTIVE || !(uses & KA_USES_LOOP)) return USUAL_GROUP;
  if (gpu) return per_unit >= USUAL_GROUP ? USUAL_GROUP : WARP;
  return per_unit >= 1024 ? 64 : per_unit >= 32 ? 16 : 1;
}

// Fills the group from the last dimension back, as neighbours there are neighbours in memory.
static void choose_group(ka_launch *launch) {
  const ka_device *device = launch->reading->device;
  int room = default_group_size(launch);
  while ((size_t)room > device->max_group_size) room /= 2;
  for (int d = launch->range.ndims - 1; d > 0; d--) {
    int64_t extent = launch->range.sizes[d];
    bool is_long = extent >= USUAL_GROUP && !device->traits.target.gpu_shape;
    int64_t size = is_long ? room : extent >= WARP ? WARP : power_of_two_from(extent);
    launch->variant.group[d] = size < room ? (int)size : room;
    room = size < room ? room / (int)size : 1;
  }
  launch->variant.group[0] = room;
}

// The group that the options or the source's attribute ask for; its ndims is -1 if neither does.
static ka_extent wanted_group(const ka_launch *launch) {
  const int64_t *required = launch->reading->unit->required_group;
  ka_extent group = launch->options->group;
  if (group.ndims >= 0 || !required[0]) return group;
  int needed = required[2] > 1 ? 3 : required[1] > 1 ? 2 : 1;
  group.ndims = launch->range.ndims > needed ? launch->range.ndims : needed;
  for (int d = 0; d < group.ndims; d++) group.sizes[group.ndims - 1 - d] = d < 3 ? required[d] : 1;
  return group;
}

static bool check_group(const ka_launch *launch, const ka_extent *group, ka_error *error) {
  const ka_extent *range = &launch->range;
  const char *title = launch->signature.title;
  const bool has_dims = launch->reading->unit->uses & KA_USES_DIMS;
  if (group->ndims != range->ndims && (has_dims || group->ndims != 1))
    return KA_FAIL(error, "%s: the group %s and the range %s need the same number of dimensions",
                   title, ka_shape_describe(group->ndims, group->sizes).text,
                   ka_shape_describe(range->ndims, range->sizes).text);
  uint64_t size = 1;
  for (int d = 0; d < group->ndims; d++)
    if (__builtin_mul_overflow(size, (uint64_t)group->sizes[d], &size)) size = UINT64_MAX;
  return ka_check_group_limit(size, launch->reading->device->max_group_size, title, error);
}

// Where items meet, none can be left out: the kernel must guard itself, or there must be no spares.
static bool check_raggedness(const ka_launch *launch, const ka_extent *group, ka_error *error) {
  const ka_unit *unit = launch->reading->unit;
  if (!(unit->uses & KA_USES_COLLECTIVE) || unit->uses & KA_USES_ACTIVE) return true;
  bool divides = group->ndims > 0;
  for (int d = 0; d < group->ndims; d++) divides &= launch->range.sizes[d] % group->sizes[d] == 0;
  return divides || launch->count == 0 ||
         ka_place_fail(unit->collective, error,
                       "%s reaches a barrier or a collective, so it needs either a `group` that "
                       "divides the range %s%s%s, "
                       "or `if (ka_active())` around its accesses",
                       launch->signature.title,
                       ka_shape_describe(launch->range.ndims, launch->range.sizes).text,
                       group->ndims > 0 ? ", unlike " : "",
                       group->ndims > 0 ? ka_shape_describe(group->ndims, group->sizes).text : "");
}

// The default width is at least the number of sub-groups, so that one of them can combine all.
static void choose_subgroup(ka_launch *launch) {
  const ka_target *target = &launch->reading->device->traits.target;
  ka_variant *variant = &launch->variant;
  if (!(launch->reading->unit->uses & (KA_USES_SUBGROUP | KA_USES_SLOTS))) return;
  // On a CPU the group's collectives are quicker through local memory than through shuffles.
  const bool shuffles = target->gpu_shape || launch->reading->unit->uses & KA_USES_SUBGROUP;
  const unsigned widths =
      shuffles && target->shuffle != KA_SHUFFLE_EMULATED ? target->shuffle_widths : 0;
  const int size = ka_variant_group_size(variant);
  int width = launch->options->subgroup;
  if (!width) {
    width = target->gpu_shape && widths & WARP ? WARP : NARROWEST_NATIVE;
    while (width * width < size) width *= 2;
    if (!(widths & (unsigned)width))
      width = (int)power_of_two_from(size);
    else
      variant->shuffle = (uint8_t)target->shuffle;
  } else if (widths & (unsigned)width) {
    variant->shuffle = (uint8_t)target->shuffle;
  }
  variant->subgroup = width;
}

static int64_t groups_along(const ka_launch *launch, int d) {
  return ka_divide_up(launch->range.sizes[d], launch->variant.group[d]);
}

static bool fits_hardware(const ka_launch *launch) {
  const ka_device *device = launch->reading->device;
  const ka_variant *variant = &launch->variant;
  // The extension's sub-groups follow ka_local_index() only in a flat group.
  if (variant->ndims > (variant->shuffle == KA_SHUFFLE_EXTENSION ? 1 : 3)) return false;
  uint64_t total = 1;
  for (int d = 0; d < variant->ndims; d++) {
    const int hardware = variant->ndims - 1 - d;
    const uint64_t groups = (uint64_t)groups_along(launch, d), size = (uint64_t)variant->group[d];
    if (size > device->max_group_extent[hardware] || groups > device->traits.max_groups[hardware] ||
        groups * size > device->traits.max_launch_items)
      return false;
    total *= groups;
  }
  return total <= INT32_MAX;
}

static bool check_index32(const ka_launch *launch, ka_error *error) {
  double padded = 1;
  for (int d = 0; d < launch->range.ndims; d++)
    padded *= (double)groups_along(launch, d) * launch->variant.group[d];
  return padded <= INT32_MAX ||
         KA_FAIL(error,
                 "%s: a range of %" PRId64
                 " items, in whole groups, is too large for index = \"i32\"; use \"i64\"",
                 launch->signature.title, launch->count);
}

bool ka_launch_arrange(ka_launch *launch, ka_error *error) {
  const unsigned uses = launch->reading->unit->uses;
  ka_variant *variant = &launch->variant;
  const ka_extent group = wanted_group(launch);
  if (group.ndims >= 0 && !check_group(launch, &group, error)) return false;
  if (!check_raggedness(launch, &group, error)) return false;
  const bool swept = launch->reading->device->traits.target.sweeps && !(uses & KA_USES_GROUP);
  // A kernel that cannot tell the dimensions apart runs them as one.
  if (!(uses & KA_USES_DIMS) && (swept || group.ndims <= 1)) {
    launch->range.ndims = 1;
    launch->range.sizes[0] = launch->count;
  }
  variant->ndims = (uint8_t)launch->range.ndims;
  variant->index32 = launch->options->index32;
  if (swept || group.ndims > 0)
    for (int d = 0; d < variant->ndims; d++) variant->group[d] = swept ? 1 : (int)group.sizes[d];
  else
    choose_group(launch);
  const int64_t row = launch->range.sizes[variant->ndims - 1];
  if (swept && variant->ndims > 1 && row < SHORT_ROW && launch->count >= MANY_ITEMS)
    variant->row = (uint8_t)row;
  choose_subgroup(launch);
  variant->layout = swept                   ? KA_LAYOUT_SWEPT
                    : fits_hardware(launch) ? KA_LAYOUT_DIRECT
                                            : KA_LAYOUT_FOLDED;
  return !variant->index32 || check_index32(launch, error);
}
