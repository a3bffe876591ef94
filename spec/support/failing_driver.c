// Preloaded by failure_spec.lua: makes one OpenCL call fail. FAIL_CALL counts the calls from 1, and
// a call that is reached is named on stderr. Without it, the number of calls is printed at exit.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { OUT_OF_RESOURCES = -5 };

// Every argument of these calls fits a register or a stack slot, so one signature serves them all.
typedef intptr_t word;
#define PARAMETERS                                                                                 \
  word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l,  \
      word m, word n
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n

static atomic_long calls;

static bool fails(const char *name) {
  const char *chosen = getenv("FAIL_CALL");
  if (++calls != (chosen ? strtol(chosen, NULL, 10) : 0)) return false;
  fprintf(stderr, "failing %s\n", name);
  return true;
}

__attribute__((destructor)) static void print_count(void) {
  if (calls && !getenv("FAIL_CALL")) fprintf(stderr, "calls %ld\n", calls);
}

#define FORWARD(name) ((word(*)(PARAMETERS))dlsym(RTLD_NEXT, #name))(ARGUMENTS)

#define RETURNS_STATUS(name)                                                                       \
  word name(PARAMETERS) {                                                                          \
    return fails(#name) ? OUT_OF_RESOURCES : FORWARD(name);                                        \
  }

#define RETURNS_OBJECT(name, status)                                                               \
  word name(PARAMETERS) {                                                                          \
    if (!fails(#name)) return FORWARD(name);                                                       \
    if (status) *(int32_t *)(status) = OUT_OF_RESOURCES;                                           \
    return 0;                                                                                      \
  }

RETURNS_OBJECT(clCreateBuffer, e)
RETURNS_OBJECT(clCreateCommandQueue, d)
RETURNS_OBJECT(clCreateContext, f)
RETURNS_OBJECT(clCreateKernel, c)
RETURNS_OBJECT(clCreateProgramWithBinary, g)
RETURNS_OBJECT(clCreateProgramWithSource, e)
RETURNS_OBJECT(clEnqueueMapBuffer, j)
RETURNS_STATUS(clBuildProgram)
RETURNS_STATUS(clEnqueueCopyBuffer)
RETURNS_STATUS(clEnqueueFillBuffer)
RETURNS_STATUS(clEnqueueMarkerWithWaitList)
RETURNS_STATUS(clEnqueueMigrateMemObjects)
RETURNS_STATUS(clEnqueueNDRangeKernel)
RETURNS_STATUS(clEnqueueReadBuffer)
RETURNS_STATUS(clEnqueueReadBufferRect)
RETURNS_STATUS(clEnqueueUnmapMemObject)
RETURNS_STATUS(clEnqueueWriteBuffer)
RETURNS_STATUS(clEnqueueWriteBufferRect)
RETURNS_STATUS(clFinish)
RETURNS_STATUS(clFlush)
RETURNS_STATUS(clGetDeviceIDs)
RETURNS_STATUS(clGetDeviceInfo)
RETURNS_STATUS(clGetEventInfo)
RETURNS_STATUS(clGetKernelArgInfo)
RETURNS_STATUS(clGetKernelInfo)
RETURNS_STATUS(clGetKernelWorkGroupInfo)
RETURNS_STATUS(clGetPlatformIDs)
RETURNS_STATUS(clGetPlatformInfo)
RETURNS_STATUS(clGetProgramInfo)
RETURNS_STATUS(clSetEventCallback)
RETURNS_STATUS(clSetKernelArg)
RETURNS_STATUS(clWaitForEvents)
