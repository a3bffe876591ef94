// The last step of any launch: arguments, limits and the driver's call.
#pragma once

#include "runtime/program.h"
#include "runtime/storage.h"

typedef struct {
  cl_uint ndims;
  size_t items[3];
  size_t group[3]; // all zero: the driver chooses
} ka_ndrange;

// Each returns OpenCL's status. A small value that is already set is not set again.
cl_int ka_set_value(ka_entry *entry, int position, const void *value, size_t bytes);
cl_int ka_set_buffer(ka_entry *entry, int position, cl_mem buffer);
cl_int ka_set_scratch(ka_entry *entry, int position, size_t bytes);

// Refuses a group or an amount of local memory that is past a limit: drivers abort on some.
bool ka_check_group_limit(uint64_t size, uint64_t limit, const char *title, ka_error *error);
bool ka_check_local_limit(const ka_device *device, uint64_t bytes, const char *title,
                          ka_error *error);

// Runs a callable kernel whose arguments ask for its address in `answer`, and sets the entry's
// function.
bool ka_enqueue_for_function(ka_entry *entry, const ka_storage *answer, const char *title,
                             ka_error *error);

// Starts the kernel. On the main lane the caller must then stamp the storages that it uses.
bool ka_enqueue(ka_entry *entry, const ka_ndrange *range, const char *title, ka_error *error);
