#include "runtime/fault.h"

bool ka_fault_check(ka_device *device, ka_error *error) {
  (void)device, (void)error;
  return true;
}

void ka_fault_close(ka_device *device) {
  (void)device;
}
