// Launching a kernel that is written on the prelude. A warm launch allocates nothing.
#pragma once

#include "runtime/argument.h"
#include "runtime/recipe.h"

typedef struct {
  int ndims; // -1: not given
  int64_t sizes[KA_MAX_DIMS];
} ka_extent;

typedef enum { KA_INLINE_IF_BRIEF, KA_INLINE_ALWAYS, KA_INLINE_NEVER } ka_inline_choice;

typedef struct {
  ka_extent range, group;
  int subgroup; // 0: the device's own
  bool index32, inbounds, alias;
  ka_inline_choice inlining;
  char label[KA_LABEL_BYTES];
} ka_launch_options;

typedef struct ka_launch {
  // Given by the caller.
  ka_reading *reading;
  const ka_launch_options *options;
  const ka_extent *wanted_range; // the options' own, or one for this launch alone
  ka_signature signature;
  const ka_argument *arguments;

  // Worked out by ka_launch_prepare.
  ka_extent range; // with the variant's dimensions
  int64_t count;   // of items
  ka_variant variant;
  ka_instance *instance;
  uint64_t scratch; // bytes
  double work;      // as lane.c counts it; infinite where the arguments do not tell
} ka_launch;

// Checks the launch and finds its variant. Compiles nothing.
bool ka_launch_prepare(ka_launch *launch, ka_error *error);

bool ka_launch_run(ka_launch *launch, ka_error *error);

// The lane that a prepared launch takes, and its built kernel.
ka_entry *ka_launch_entry(ka_launch *launch, ka_lane *lane, ka_error *error);

// The stages of ka_launch_prepare, in order.
bool ka_launch_bind(ka_launch *launch, ka_error *error);    // binding.c
bool ka_launch_arrange(ka_launch *launch, ka_error *error); // geometry.c
void ka_launch_weigh(ka_launch *launch);                    // lane.c

// lane.c. Choosing the inline lane builds the kernel for it, and waits for the main one.
bool ka_launch_choose_lane(const ka_launch *launch, ka_lane *lane, ka_error *error);
// The items that each work-item of a swept launch runs.
int64_t ka_launch_stretch(const ka_launch *launch, ka_lane lane);

static inline const char *ka_launch_label(const ka_launch *launch) {
  return launch->options->label[0] ? launch->options->label : NULL;
}

static inline int64_t ka_divide_up(int64_t a, int64_t b) {
  return (a + b - 1) / b;
}

// The elements of an array as its parameter sees them: a vector type takes the last dimension.
static inline int64_t ka_argument_length(const ka_parameter *parameter,
                                         const ka_argument *argument) {
  if (!argument->array) return argument->count;
  return parameter->type.width == 1 ? argument->array->size
                                    : argument->array->size / ka_stored_width(&parameter->type);
}
