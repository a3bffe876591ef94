// Built programs, kept for the life of the process and, as binaries, on disk.
#pragma once

#include "runtime/device.h"

// At exit.
void ka_program_close(ka_device *device);
