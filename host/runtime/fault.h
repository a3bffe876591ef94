// Bad accesses and failed assertions, which kernels write to a record that each wait reads.
#pragma once

#include "runtime/device.h"

// With the device drained: fails with the fault if there is one, and clears it.
bool ka_fault_check(ka_device *device, ka_error *error);

// At exit.
void ka_fault_close(ka_device *device);
