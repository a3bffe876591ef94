// The machine's OpenCL devices. Nothing here loads a driver before the list is first asked for.
#pragma once

#include "runtime/traits.h"
#include "support/error.h"

#include <CL/cl.h>
#include <stdint.h>

// PoCL offers the CPU twice: with worker threads, and running each kernel inside the enqueue call.
// Both share a context and its buffers, so they are two lanes of one ka_device.
typedef enum { KA_LANE_MAIN, KA_LANE_INLINE, KA_LANES } ka_lane;

typedef struct ka_device {
  int position; // in the list, from 0
  int compute_units;
  const char *name, *type, *platform, *driver; // type: "cpu", "gpu" or "accelerator"
  size_t max_group_size, max_group_extent[3];
  uint64_t local_memory, global_memory, max_allocation, max_constant;
  ka_traits traits;
  bool spirv;
  bool exported; // others enqueue here too: no inline launches, and every wait asks the driver

  cl_platform_id platform_id;
  cl_device_id ids[KA_LANES]; // the inline one is NULL where there is none
  cl_context context;         // this and the queues: NULL until ka_device_open
  cl_command_queue queues[KA_LANES];

  // Tickets of the main lane: see queue.h.
  uint64_t submitted, completed;

  cl_event checkpoint; // queue.c: a marker that bounds the work in flight, and its ticket
  uint64_t checkpoint_ticket;

  struct ka_pool *pool;         // storage.c
  struct ka_faults *faults;     // fault.c
  struct ka_programs *programs; // program.c
} ka_device;

// The devices, which last until exit. Having none is an error that says what to install.
bool ka_device_list(ka_device **devices, int *count, ka_error *error);

// The devices if they have been listed, else none. Loads no driver.
int ka_device_listed(ka_device **devices);

// The device that `which` names: a position from 1, a type, or part of a name.
ka_device *ka_device_find(const char *which, ka_error *error);

// Makes the context and queues, once.
bool ka_device_open(ka_device *device, ka_error *error);

// The current device, opened.
ka_device *ka_device_current(ka_error *error);
void ka_device_use(ka_device *device);

// Reports a failed OpenCL call by the status's name, and returns false.
bool ka_cl_fail(ka_error *error, const char *doing, cl_int status);
