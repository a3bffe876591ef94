// Preloaded by failure_spec.lua: makes one OpenCL call fail. FAIL_CALL counts the calls from 1, and
// a call that is reached is named on stderr. Without it, the number of calls is printed at exit.
// If FAIL_AMONG is set, only the calls that it names count. References that are left are printed
// too.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OUT_OF_RESOURCES = -5 };

// Every argument of these calls fits a register or a stack slot, so one signature serves them all.
typedef intptr_t word;
#define PARAMETERS                                                                                 \
  word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l,  \
      word m, word n
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n

static atomic_long calls, references;

static bool fails(const char *name) {
  const char *chosen = getenv("FAIL_CALL"), *among = getenv("FAIL_AMONG");
  if (among && !strstr(among, name)) return false;
  if (++calls != (chosen ? strtol(chosen, NULL, 10) : 0)) return false;
  fprintf(stderr, "failing %s\n", name);
  return true;
}

__attribute__((destructor)) static void print_counts(void) {
  if (calls && !getenv("FAIL_CALL")) fprintf(stderr, "calls %ld\n", calls);
  if (references) fprintf(stderr, "references %ld\n", references);
}

#define FORWARD(name) ((word(*)(PARAMETERS))dlsym(RTLD_NEXT, #name))(ARGUMENTS)

// `made` is how many references a call that succeeds gives its caller.
#define RETURNS_STATUS(name, made)                                                                 \
  word name(PARAMETERS) {                                                                          \
    const int32_t status = fails(#name) ? OUT_OF_RESOURCES : (int32_t)FORWARD(name);               \
    if (status == 0) references += (made);                                                         \
    return status;                                                                                 \
  }

#define RETURNS_OBJECT(name, status, made)                                                         \
  word name(PARAMETERS) {                                                                          \
    if (fails(#name)) {                                                                            \
      if (status) *(int32_t *)(status) = OUT_OF_RESOURCES;                                         \
      return 0;                                                                                    \
    }                                                                                              \
    const word object = FORWARD(name);                                                             \
    if (object) references += (made);                                                              \
    return object;                                                                                 \
  }

// The object goes all the same, so that using it or releasing it again shows.
#define RELEASES(name)                                                                             \
  word name(PARAMETERS) {                                                                          \
    references--;                                                                                  \
    const word status = FORWARD(name);                                                             \
    return fails(#name) ? OUT_OF_RESOURCES : status;                                               \
  }

RETURNS_OBJECT(clCreateBuffer, e, 1)
RETURNS_OBJECT(clCreateCommandQueue, d, 1)
RETURNS_OBJECT(clCreateContext, f, 1)
RETURNS_OBJECT(clCreateKernel, c, 1)
RETURNS_OBJECT(clCreateProgramWithBinary, g, 1)
RETURNS_OBJECT(clCreateProgramWithIL, d, 1)
RETURNS_OBJECT(clCreateProgramWithSource, e, 1)
RETURNS_OBJECT(clEnqueueMapBuffer, j, i != 0)
RETURNS_STATUS(clBuildProgram, 0)
RETURNS_STATUS(clEnqueueCopyBuffer, i != 0)
RETURNS_STATUS(clEnqueueFillBuffer, i != 0)
RETURNS_STATUS(clEnqueueMarkerWithWaitList, d != 0)
RETURNS_STATUS(clEnqueueMigrateMemObjects, g != 0)
RETURNS_STATUS(clEnqueueNDRangeKernel, i != 0)
RETURNS_STATUS(clEnqueueReadBuffer, i != 0)
RETURNS_STATUS(clEnqueueReadBufferRect, n != 0)
RETURNS_STATUS(clEnqueueUnmapMemObject, f != 0)
RETURNS_STATUS(clEnqueueWriteBuffer, i != 0)
RETURNS_STATUS(clEnqueueWriteBufferRect, n != 0)
RETURNS_STATUS(clFinish, 0)
RETURNS_STATUS(clFlush, 0)
RETURNS_STATUS(clGetDeviceIDs, 0)
RETURNS_STATUS(clGetDeviceInfo, 0)
RETURNS_STATUS(clGetEventInfo, 0)
RETURNS_STATUS(clGetEventProfilingInfo, 0)
RETURNS_STATUS(clGetKernelArgInfo, 0)
RETURNS_STATUS(clGetKernelInfo, 0)
RETURNS_STATUS(clGetKernelWorkGroupInfo, 0)
RETURNS_STATUS(clGetPlatformIDs, 0)
RETURNS_STATUS(clGetPlatformInfo, 0)
RETURNS_STATUS(clGetProgramBuildInfo, 0)
RETURNS_STATUS(clGetProgramInfo, 0)
RETURNS_STATUS(clSetEventCallback, 0)
RETURNS_STATUS(clSetKernelArg, 0)
RETURNS_STATUS(clWaitForEvents, 0)
RELEASES(clReleaseCommandQueue)
RELEASES(clReleaseContext)
RELEASES(clReleaseEvent)
RELEASES(clReleaseKernel)
RELEASES(clReleaseMemObject)
RELEASES(clReleaseProgram)
