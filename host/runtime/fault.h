// Bad accesses and failed assertions, which kernels write to a record that each wait reads.
#pragma once

#include "runtime/storage.h"

struct ka_instance;

// Call before launching an instance that can report. It sets the instance's tag, keeps it alive
// until the next check, and returns the storage of the record. `label` may be NULL.
const ka_storage *ka_fault_watch(struct ka_instance *instance, const char *label, ka_error *error);

// With the device drained: fails with the fault if there is one, and clears it.
bool ka_fault_check(ka_device *device, ka_error *error);

// At exit.
void ka_fault_close(ka_device *device);
