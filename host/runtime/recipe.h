// A kernel's source with its compile options, and all that has been made of it: a reading for each
// device, and an instance for each variant launched there.
#pragma once

#include "compiler/generate.h"
#include "runtime/pace.h"
#include "runtime/program.h"

enum { KA_LABEL_BYTES = 64 };

typedef struct ka_recipe ka_recipe;

typedef struct ka_instance {
  struct ka_reading *reading;
  ka_variant variant;
  ka_plan plan;
  ka_entry *entries[KA_LANES]; // each built on first need
  unsigned brief_launches;     // that would have run inline, had that lane been built
  ka_pace pace;
  struct ka_instance *next;

  // fault.c: while a launch may yet report a fault.
  uint32_t tag;
  char label[KA_LABEL_BYTES];
  struct ka_instance *next_watched;
} ka_instance;

typedef struct ka_reading {
  ka_recipe *recipe;
  ka_device *device;
  ka_unit *unit;
  char title[96]; // "kernel 'name'"
  ka_instance *instances;
  struct ka_reading *next;
} ka_reading;

// Takes copies of all that `source` points to.
ka_recipe *ka_recipe_new(const ka_source *source, ka_error *error);
void ka_recipe_retain(ka_recipe *recipe);
void ka_recipe_release(ka_recipe *recipe);

// Preprocesses and analyses the source, the first time for each device.
ka_reading *ka_recipe_read(ka_recipe *recipe, ka_device *device, ka_error *error);

ka_instance *ka_reading_instance(ka_reading *reading, const ka_variant *variant, ka_error *error);

// Fills in the instance's entry for a lane. With `cached_only` it may stay NULL, which is no error.
// Under a label, a build error is only the driver's first message.
bool ka_instance_build(ka_instance *instance, ka_lane lane, bool cached_only, const char *label,
                       ka_error *error);
