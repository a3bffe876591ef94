// Starting the OpenCL drivers. PoCL is set up through variables, which are lent to it for the
// moment that it reads them: a user's own values stand, and child processes see none of ours.
#pragma once

#include <CL/cl.h>
#include <stdbool.h>

enum { KA_MAX_PLATFORMS = 16, KA_MAX_DEVICES = 64 };

// Both return how many they found.
int ka_driver_platforms(cl_platform_id platforms[KA_MAX_PLATFORMS]);
int ka_driver_devices(cl_platform_id platform, cl_device_id ids[KA_MAX_DEVICES]);

// PoCL's major version, or 0 for another driver.
int ka_driver_pocl_version(cl_platform_id platform);

// Where PoCL keeps what it compiles, once it has been started.
const char *ka_driver_pocl_cache(void);

// Whether this is PoCL's single-threaded CPU device, which runs a kernel inside the enqueue call.
bool ka_driver_runs_inline(cl_platform_id platform, cl_device_id id);

// clGetDeviceInfo, which leaves `answer` alone if there is none. Returns the answer's size.
size_t ka_driver_ask(cl_device_id id, cl_device_info what, size_t size, void *answer);

// The status with which a question has gone unanswered for want of resources since the last call,
// or CL_SUCCESS. What was learnt meanwhile cannot be relied on.
cl_int ka_driver_take_trouble(void);

// Text about a platform or a device, which lasts until ka_driver_close; "" if there is none.
char *ka_driver_platform_text(cl_platform_id platform, cl_platform_info what);
char *ka_driver_device_text(cl_device_id id, cl_device_info what);

// Sets a variable unless the user has. ka_driver_take_back unsets all that were set.
void ka_driver_lend(const char *name, const char *value);
void ka_driver_take_back(void);

// At exit.
void ka_driver_close(void);
