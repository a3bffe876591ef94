#include "runtime/program.h"

void ka_program_close(ka_device *device) {
  (void)device;
}
