#include "runtime/recipe.h"

#include "compiler/log.h"

#include <stdio.h>
#include <stdlib.h>

struct ka_recipe {
  int references;
  ka_job memory; // holds the copy of the source
  ka_source source;
  ka_reading *readings;
};

static void *allocate(size_t bytes, ka_error *error) {
  void *memory = calloc(1, bytes);
  if (!memory) ka_error_set(error, "out of memory");
  return memory;
}

ka_recipe *ka_recipe_new(const ka_source *source, ka_error *error) {
  ka_recipe *recipe = allocate(sizeof *recipe, error);
  if (!recipe) return NULL;
  recipe->references = 1;
  if (ka_source_copy(source, &recipe->source, &recipe->memory, error)) return recipe;
  ka_recipe_release(recipe);
  return NULL;
}

void ka_recipe_retain(ka_recipe *recipe) {
  recipe->references++;
}

void ka_recipe_release(ka_recipe *recipe) {
  if (--recipe->references > 0) return;
  for (ka_reading *reading; (reading = recipe->readings); free(reading)) {
    recipe->readings = reading->next;
    for (ka_instance *instance; (instance = reading->instances); free(instance))
      reading->instances = instance->next;
    ka_unit_free(reading->unit);
  }
  ka_job_free(&recipe->memory);
  free(recipe);
}

ka_reading *ka_recipe_read(ka_recipe *recipe, ka_device *device, ka_error *error) {
  ka_reading *reading = recipe->readings;
  while (reading && reading->device != device) reading = reading->next;
  if (reading || !(reading = allocate(sizeof *reading, error))) return reading;
  *reading =
      (ka_reading){recipe, device, ka_unit_new(&recipe->source, &device->traits.target, error),
                   .next = recipe->readings};
  if (!reading->unit) {
    free(reading);
    return NULL;
  }
  snprintf(reading->title, sizeof reading->title, "kernel '%.80s'", reading->unit->name);
  return recipe->readings = reading;
}

ka_instance *ka_reading_instance(ka_reading *reading, const ka_variant *variant, ka_error *error) {
  size_t bytes =
      offsetof(ka_variant, bindings) + (size_t)reading->unit->parameter_count * sizeof(ka_binding);
  ka_instance *instance = reading->instances;
  while (instance && memcmp(&instance->variant, variant, bytes) != 0) instance = instance->next;
  if (instance) return instance;
  if (!ka_variant_check(reading->unit, variant, error) ||
      !(instance = allocate(sizeof *instance, error)))
    return NULL;
  instance->reading = reading;
  memcpy(&instance->variant, variant, bytes);
  ka_plan_make(reading->unit, &instance->variant, &instance->plan);
  instance->next = reading->instances;
  return reading->instances = instance;
}

static void explain_log(const ka_reading *reading, const ka_generated *generated, const char *log,
                        const char *label, ka_error *error) {
  ka_text text = {0};
  ka_diagnostic diagnostic;
  const char *rest = log;
  int count = 0;
  for (; count < (label ? 1 : KA_SHOWN_ERRORS) && ka_log_next_error(&rest, &diagnostic); count++) {
    ka_text_put(&text, label ? "" : "\n");
    ka_place_describe(label ? (ka_place){0} : ka_generated_place(generated, diagnostic.line),
                      diagnostic.message, &text);
  }
  const char *details = count ? ka_text_string(&text) : log;
  if (label)
    ka_error_set(error, "%s: %s", label, details);
  else
    ka_error_set(error, "%s does not compile:%s%s", reading->title, count ? "" : "\n", details);
  ka_text_free(&text);
}

bool ka_instance_build(ka_instance *instance, ka_lane lane, bool cached_only, const char *label,
                       ka_error *error) {
  const ka_reading *reading = instance->reading;
  ka_generated generated;
  if (!ka_generate(reading->unit, &instance->variant, &instance->plan, &generated, error))
    return false;
  ka_text name = {0}, log = {0};
  ka_text_format(&name, KA_KERNEL_PREFIX "%s", reading->unit->name);
  ka_entry *entry =
      ka_entry_cached(reading->device, lane, generated.text.data, ka_text_string(&name));
  if (!entry && !cached_only)
    entry = ka_entry_compile(reading->device, lane, generated.text.data, ka_text_string(&name),
                             label ? label : reading->unit->name, &log, error);
  if (log.length) explain_log(reading, &generated, log.data, label, error);
  ka_text_free(&name);
  ka_text_free(&log);
  ka_generated_free(&generated);
  instance->entries[lane] = entry;
  return entry || cached_only;
}
