// A launch's arguments, and whether each suits its parameter. Kernels and plain programs share it.
#pragma once

#include "compiler/parameter.h"
#include "runtime/array.h"

enum { KA_MAX_VALUE_BYTES = 8192 }; // of all the arguments of a launch that are no pointers

typedef struct {
  const ka_dtype *dtype; // of the parameter, once generics are settled; NULL if it has none
  const ka_array *array;
  int64_t count;     // of scratch elements
  const void *value; // with `bytes`, for a parameter that is no pointer
  size_t bytes;
  int varying; // while taping: which of the call's numbers it is, from 1, or 0
} ka_argument;

typedef struct {
  const char *title; // names the kernel in messages
  int count;
  const ka_parameter *parameters;
} ka_signature;

// Fails with "title: argument 2 (float a): message".
bool ka_argument_fail(const ka_signature *signature, int position, ka_error *error,
                      const char *format, ...) KA_PRINTF(4);

// Checks an array's life, device and type.
bool ka_argument_check(const ka_signature *signature, int position, const ka_argument *argument,
                       const ka_device *device, ka_error *error);

// The bytes of local memory that a scratch argument asks for, or UINT64_MAX past that.
uint64_t ka_scratch_bytes(const ka_parameter *parameter, const ka_argument *argument);

// The sum over all scratch arguments.
uint64_t ka_scratch_total(const ka_signature *signature, const ka_argument *arguments);

// Notes that the main lane's latest command uses the arrays.
void ka_arguments_stamp(const ka_signature *signature, const ka_argument *arguments);
