// Which lane a launch takes, and how a swept range is shared out there.
#include "runtime/launch.h"
#include "runtime/queue.h"

#include <math.h>

// Work is items times the kernel's cost. The library's kernels loop, so theirs is judged by the
// bytes of their arrays.
enum {
  BRIEF_WORK = 3 << 20,   // what one core does sooner than the driver's workers
  SHARED_WORK = 1 << 30,  // what the crew does in some tens of milliseconds
  SHARE_WORK = 480 << 10, // what is worth handing to another core
  WORK_PER_BYTE = 4,
};

enum {
  LAUNCHES_BEFORE_BUILD = 200, // brief ones, before the inline lane is worth a compile of its own
  BRIEF_STREAK = 8,            // brief launches behind other work, before it is waited for
  SHARES_PER_UNIT = 8,         // at most, so that a slow core holds the others up but little
  LONG_SHARE = 80,             // in units of SHARE_WORK
  LOOPING_STRETCHES_PER_UNIT = 256, // on the main lane: items that loop may differ much in cost
  STRETCH_MULTIPLE = 64,            // keeps long stretches on whole vectors and cache lines
};

#define SHARE_SECONDS 2e-6 // SHARE_WORK, as time on one core

static bool has_users_loop(const ka_launch *launch) {
  const ka_unit *unit = launch->reading->unit;
  return unit->uses & KA_USES_LOOP && !unit->source->embedded;
}

// Only such a kernel can be shared among the crew.
static bool is_callable(const ka_launch *launch) {
  return launch->instance->plan.callable;
}

static bool is_paced(const ka_launch *launch) {
  return has_users_loop(launch) && is_callable(launch);
}

void ka_launch_weigh(ka_launch *launch) {
  const ka_unit *unit = launch->reading->unit;
  launch->work = has_users_loop(launch) ? INFINITY : (double)launch->count * (double)unit->cost;
  if (!unit->source->embedded || !(unit->uses & KA_USES_LOOP)) return;
  size_t bytes = 0;
  for (int i = 0; i < launch->signature.count; i++)
    if (launch->arguments[i].array) bytes += ka_array_bytes(launch->arguments[i].array);
  launch->work = (double)bytes * WORK_PER_BYTE;
}

static double estimate_work(const ka_launch *launch) {
  return is_paced(launch) ? launch->instance->pace.seconds / SHARE_SECONDS * SHARE_WORK
                          : launch->work;
}

// Whether the launch is surely short, and safe on the calling thread. The library says itself
// when one of its kernels may divide by zero.
static bool is_brief(const ka_launch *launch) {
  const ka_device *device = launch->reading->device;
  const ka_unit *unit = launch->reading->unit;
  if (!(is_callable(launch) || device->ids[KA_LANE_INLINE]) || device->exported) return false;
  if (launch->options->inlining != KA_INLINE_IF_BRIEF)
    return launch->options->inlining == KA_INLINE_ALWAYS;
  const bool may_trap =
      unit->uses & KA_USES_DIVISION && !device->traits.inline_division && !unit->source->embedded;
  if (may_trap || unit->uses & KA_USES_PRINTF) return false;
  if (is_paced(launch)) return isfinite(launch->instance->pace.seconds);
  return estimate_work(launch) <= (is_callable(launch) ? SHARED_WORK : BRIEF_WORK);
}

// A kernel that is not callable needs a build for each lane, so it starts on the one that its first
// launch suits.
static bool choose_lane(const ka_launch *launch, ka_lane *lane, ka_error *error) {
  static unsigned streak;
  ka_device *device = launch->reading->device;
  ka_instance *instance = launch->instance;
  ka_entry **entries = instance->entries;
  *lane = KA_LANE_MAIN;
  if (!is_brief(launch)) {
    streak = 0;
    return true;
  }
  if (!ka_queue_idle(device) && entries[KA_LANE_MAIN] && ++streak < BRIEF_STREAK) return true;
  streak = 0;
  if (!is_callable(launch) && !entries[KA_LANE_INLINE]) {
    bool may_compile = !entries[KA_LANE_MAIN] || instance->brief_launches >= LAUNCHES_BEFORE_BUILD;
    if ((instance->brief_launches++ == 0 || may_compile) &&
        !ka_instance_build(instance, KA_LANE_INLINE, !may_compile, ka_launch_label(launch), error))
      return false;
    if (!entries[KA_LANE_INLINE]) return true;
  }
  *lane = KA_LANE_INLINE;
  return ka_queue_idle(device) || ka_queue_drain(device, error);
}

// Up to one share a core as soon as that pays, and more only when their hand-overs are lost in the
// work. A library kernel with few items has made that choice itself.
static int64_t count_shares(const ka_launch *launch) {
  const ka_unit *unit = launch->reading->unit;
  const int64_t units = launch->reading->device->compute_units, most = units * SHARES_PER_UNIT;
  const double worth = estimate_work(launch) / SHARE_WORK;
  const bool is_cut_up =
      unit->source->embedded && unit->uses & KA_USES_LOOP && launch->count <= most;
  if (units == 1 || !is_callable(launch) || (worth < 2 && !is_cut_up)) return 1;
  if (is_cut_up) return launch->count;
  const double hands = fmin(worth, 2 * sqrt(worth)); // each starts a little after the last
  if (hands < (double)units) return (int64_t)hands;
  return units * (int64_t)fmax(1, fmin(worth / (double)units / LONG_SHARE, SHARES_PER_UNIT));
}

bool ka_launch_choose_lane(const ka_launch *launch, ka_lane *lane, ka_error *error) {
  if (!is_paced(launch)) return choose_lane(launch, lane, error);
  ka_device *device = launch->reading->device;
  ka_pace *pace = &launch->instance->pace;
  ka_pace_measure(pace, device, launch->count, &launch->signature, launch->arguments);
  if (!choose_lane(launch, lane, error)) return false;
  const int64_t units = device->compute_units;
  const int64_t shares = *lane == KA_LANE_INLINE ? count_shares(launch) : units;
  pace->cores = shares < units ? shares : units;
  pace->ticket = device->submitted + (*lane == KA_LANE_MAIN);
  return true;
}

int64_t ka_launch_stretch(const ka_launch *launch, ka_lane lane) {
  if (launch->count == 1) return 1;
  const int64_t per_unit =
      launch->reading->unit->uses & KA_USES_LOOP ? LOOPING_STRETCHES_PER_UNIT : SHARES_PER_UNIT;
  const int64_t shares = lane == KA_LANE_INLINE ? count_shares(launch)
                                                : per_unit * launch->reading->device->compute_units;
  const int64_t stretch = ka_divide_up(launch->count, shares);
  const int64_t multiple = launch->variant.row                        ? launch->variant.row
                           : stretch < 16 * (int64_t)STRETCH_MULTIPLE ? 1
                                                                      : STRETCH_MULTIPLE;
  return ka_divide_up(stretch, multiple) * multiple;
}
