// libFuzzer harness for the compiler: a source is read, then written out in every layout. The same
// bytes also go to the readers of build logs and of SPIR-V.
#include "compiler/generate.h"
#include "compiler/log.h"
#include "compiler/spirv.h"

#include <stdlib.h>

static void generate(const ka_unit *unit, ka_layout layout, bool proved) {
  static ka_plan plan;
  ka_variant variant = {.layout = (uint8_t)layout,
                        .ndims = 2,
                        .checked = true,
                        .proved = proved,
                        .distinct = true,
                        .subgroup = 4,
                        .group = {2, 4}};
  for (int i = 0; i < unit->parameter_count; i++) {
    const ka_parameter *parameter = &unit->parameters[i];
    variant.bindings[i].dtype = &ka_dtypes[proved ? KA_F16 : KA_I32];
    variant.bindings[i].ndim = (int16_t)(parameter->rank ? parameter->rank : parameter->shaped);
  }
  ka_error error;
  ka_generated generated;
  if (!ka_variant_check(unit, &variant, &error)) return;
  ka_plan_make(unit, &variant, &plan);
  if (!ka_generate(unit, &variant, &plan, &generated, &error)) abort();
  ka_generated_place(&generated, 300);
  ka_generated_free(&generated);
}

static void read_kernel(const ka_source *source) {
  static const ka_target target = {"cl_khr_fp64",         true,
                                   KA_HALF_FLOAT16,       .seals_regions = true,
                                   .stacks_groups = true, .private_limit = 1 << 20};
  ka_error error;
  ka_unit *unit = ka_unit_new(source, &target, &error);
  if (!unit) return;
  if (!(unit->uses & KA_USES_GROUP)) generate(unit, KA_LAYOUT_SWEPT, false);
  generate(unit, KA_LAYOUT_DIRECT, true);
  generate(unit, KA_LAYOUT_FOLDED, false);
  for (int site = 1; site < unit->site_count && site < 8; site++) {
    ka_text text = {0};
    ka_site_describe(unit, site, -1, 0, NULL, &text);
    ka_text_free(&text);
  }
  int64_t value;
  ka_unit_constant(unit, "N", &value, &error);
  ka_unit_free(unit);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char *const none[] = {NULL};
  static const ka_dtype *const no_types[] = {NULL};
  char *text = calloc(size + 1, 1);
  memcpy(text, data, size);
  const ka_source source = {
      text, size, "fuzz.cl", 1, .defines = none, .include = none, .types = no_types};
  // An absolute path would have the preprocessor read this machine's files.
  if (!strstr(text, "include")) read_kernel(&source);

  ka_diagnostic diagnostic;
  for (const char *log = text; ka_log_next_error(&log, &diagnostic);) continue;

  ka_error error;
  ka_parameter parameters[4];
  if (ka_spirv_check(&source, &error)) ka_spirv_parameters(&source, "scale", parameters, 4);
  free(text);
  return 0;
}
