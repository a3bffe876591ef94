// Order and waiting. Each command on a device's main lane takes a ticket; the inline lane is used
// only while the main one is idle, and its commands are over when they return.
#pragma once

#include "runtime/device.h"

// Call after each enqueue on the main lane, and stamp the storages it uses with
// device->submitted. It starts the work, and waits when too much is in flight. The command
// has its ticket even when this fails.
bool ka_queue_submitted(ka_device *device, ka_error *error);

// Whether the main lane is known to have nothing left to do.
static inline bool ka_queue_idle(const ka_device *device) {
  return device->completed == device->submitted && !device->exported;
}

// Whether the command with this ticket is known to be over.
static inline bool ka_queue_reached(const ka_device *device, uint64_t ticket) {
  return ticket <= device->completed && !device->exported;
}

// Waits for all work on the device.
bool ka_queue_drain(ka_device *device, ka_error *error);

// The same, for work that is surely short: the user cannot interrupt it.
bool ka_queue_drain_firmly(ka_device *device, ka_error *error);

// ka_queue_drain, then fails if a kernel has reported a fault. Call before showing data to a user.
bool ka_queue_wait(ka_device *device, ka_error *error);

// ka_queue_wait on every opened device. Loads no driver.
bool ka_queue_wait_all(ka_error *error);

// Makes a lane's queue, which takes timestamps if `timed`.
cl_int ka_queue_open(ka_device *device, ka_lane lane, bool timed);

// Drains the device and replaces its queues, unless the main one is exported, by ones that take
// timestamps or do not. ka_queue_set_timed does so for every opened device.
bool ka_queue_retime(ka_device *device, bool timed, ka_error *error);
bool ka_queue_set_timed(bool timed, ka_error *error);

// At exit: drains the device. False if that fails, or if the user has given up on its work.
bool ka_queue_close(ka_device *device);

// While `allowed`, ka_queue_interrupt (safe in a signal handler) makes a wait that is under way
// fail with "interrupted"; the work goes on.
void ka_queue_allow_interrupts(bool allowed);
void ka_queue_interrupt(void);
bool ka_queue_interruptible(void);
