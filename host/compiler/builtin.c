#include "compiler/builtin.h"

enum {
  DIMS = KA_USES_CONTEXT | KA_USES_DIMS,
  GROUP = DIMS | KA_USES_GROUP,
  SUBGROUP = GROUP | KA_USES_SUBGROUP,
  SHUFFLE = SUBGROUP | KA_USES_SHUFFLE | KA_USES_SLOTS,
};

static const ka_builtin builtins[] = {
    {"ka_context ka_assert ka_report_index", KA_USES_CONTEXT, 0},
    {"ka_index", KA_USES_CONTEXT, KA_VARIES_BY_ITEM},
    {"ka_range KA_NDIMS", DIMS, 0},
    {"ka_global", DIMS, KA_VARIES_BY_ITEM},
    {"ka_active", GROUP | KA_USES_ACTIVE, KA_VARIES_BY_ACTIVITY},
    {"ka_local", GROUP, KA_VARIES_BY_ITEM},
    {"ka_local_index", GROUP, KA_VARIES_BY_LANE},
    {"ka_group ka_group_index ka_group_size ka_num_groups KA_GROUP_SIZE", GROUP, 0},
    {"ka_barrier barrier work_group_* async_work_group_* wait_group_events sub_group_* "
     "intel_sub_group_*",
     GROUP | KA_USES_BARRIER, 0},
    {"ka_group_reduce ka_group_scan ka_group_scan_exclusive ka_group_broadcast",
     GROUP | KA_USES_BARRIER | KA_USES_SLOTS, 0},
    {"KA_SUBGROUP_SIZE KA_NUM_SUBGROUPS ka_num_subgroups", SUBGROUP, 0},
    {"ka_subgroup_size", SUBGROUP, KA_VARIES_IF_PARTIAL},
    {"ka_subgroup_id", SUBGROUP, KA_VARIES_BY_SUBGROUP},
    {"ka_lane", SUBGROUP, KA_VARIES_BY_LANE},
    {"ka_subgroup_barrier ka_shfl ka_shfl_down ka_shfl_up ka_shfl_xor ka_any ka_all "
     "ka_subgroup_reduce ka_subgroup_scan",
     SHUFFLE, KA_VARIES_BY_SUBGROUP},
    {"ka_ballot", SHUFFLE | KA_USES_BALLOT, KA_VARIES_BY_SUBGROUP},
    {"ka_atomic_* atomic_* atom_*", KA_USES_ATOMIC | KA_USES_SLOW_MATHS, 0},
    {"ka_rand* ka_philox*", KA_USES_RANDOM | KA_USES_SLOW_MATHS, 0},
    {"get_global_id", DIMS | KA_USES_OPENCL_IDS, KA_VARIES_BY_ITEM},
    {"get_global_size get_global_offset get_work_dim", DIMS | KA_USES_OPENCL_IDS, 0},
    {"get_local_id", GROUP | KA_USES_OPENCL_IDS, KA_VARIES_BY_ITEM},
    {"get_local_size get_group_id get_num_groups", GROUP | KA_USES_OPENCL_IDS, 0},
    {"get_sub_group_* get_num_sub_groups get_max_sub_group_size", GROUP, 0},
    {"vload_half* vloada_half* vstore_half* vstorea_half*", KA_USES_HALF_IO, 0},
    {"half ka_half", KA_USES_HALF, 0},
    {"printf", KA_USES_PRINTF | KA_USES_MATHS, 0},
    {"for while goto", KA_USES_LOOP, 0},
    {"ceil clamp copysign degrees fabs fdim floor fma fmax fmin isfinite isinf isnan isnormal mad "
     "max maxmag min minmag mix radians rint round rsqrt sign signbit smoothstep sqrt step trunc "
     "convert_* distance dot isequal isgreater isgreaterequal isless islessequal isnotequal length",
     KA_USES_MATHS, 0},
    {"acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 hypot log "
     "log10 log1p log2 pow pown powr sin sinh tan tanh",
     KA_USES_MATHS | KA_USES_SLOW_MATHS | KA_USES_ROUTED_MATHS, 0},
    {"ka_acos* ka_asin* ka_atan* ka_cbrt ka_cos* ka_erf* ka_exp* ka_hypot ka_log* ka_pow* ka_sin* "
     "ka_tan*",
     KA_USES_MATHS | KA_USES_SLOW_MATHS | KA_USES_OWN_MATHS, 0},
    {"acospi asinpi atan2pi atanpi cospi fmod ilogb ldexp lgamma logb remainder "
     "rootn sinpi tanpi tgamma native_* half_*",
     KA_USES_MATHS | KA_USES_SLOW_MATHS, 0},
};

static bool is_listed(const ka_word *word, const char *names) {
  for (size_t length; *names; names += length + (names[length] == ' ')) {
    length = strcspn(names, " ");
    bool prefix = names[length - 1] == '*';
    if ((prefix || length == word->length) && strncmp(names, word->text, length - prefix) == 0)
      return true;
  }
  return false;
}

void ka_builtins_mark(ka_job *job) {
  for (size_t slot = 0; slot < job->word_slots; slot++)
    for (ka_word *word = job->words[slot]; word; word = word->next) {
      if (word->text[0] < 'A' || word->length < 3) continue;
      for (size_t i = 0; !word->builtin && i < sizeof builtins / sizeof *builtins; i++)
        if (is_listed(word, builtins[i].names)) word->builtin = &builtins[i];
    }
}
