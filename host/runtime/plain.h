// Plain OpenCL: a source or a SPIR-V module that goes to the driver untouched.
#pragma once

#include "compiler/source.h"
#include "runtime/argument.h"
#include "runtime/enqueue.h"

typedef struct ka_plain ka_plain;

typedef struct {
  const char *name;
  ka_signature signature;
  ka_entry entry;
} ka_plain_kernel;

typedef struct ka_plain_build {
  ka_device *device;
  cl_program program;
  int count;
  ka_plain_kernel *kernels;
  struct ka_plain_build *next;
} ka_plain_build;

// Takes copies. For SPIR-V, the source's text is the module. `flags` go to the driver.
ka_plain *ka_plain_new(const ka_source *source, bool is_spirv, const char *flags, ka_error *error);
void ka_plain_free(ka_plain *plain);

// Builds the program, the first time for each device.
ka_plain_build *ka_plain_build_for(ka_plain *plain, ka_device *device, ka_error *error);

// plain_launch.c
bool ka_plain_launch(ka_plain_kernel *kernel, const ka_ndrange *range, const ka_argument *arguments,
                     ka_error *error);
