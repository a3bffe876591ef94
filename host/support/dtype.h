// Element types: the numbers and users' structs. Two types are the same if their addresses are.
#pragma once

#include "support/error.h"

#include <stddef.h>
#include <stdint.h>

// The most dimensions that an array or a range may have.
#define KA_MAX_DIMS 16

// The most fields, and the most bytes, that a struct may have.
#define KA_MAX_FIELDS 256
#define KA_MAX_ELEMENT 4096

typedef enum {
  KA_BOOL,
  KA_I8,
  KA_I16,
  KA_I32,
  KA_I64,
  KA_U8,
  KA_U16,
  KA_U32,
  KA_U64,
  KA_F16,
  KA_F32,
  KA_F64,
  KA_STRUCT
} ka_type_id;

typedef struct ka_dtype ka_dtype;

typedef struct {
  const char *name;
  const ka_dtype *dtype; // a number type or another struct
  size_t offset;
} ka_field;

struct ka_dtype {
  ka_type_id id;
  int field_count;
  const char *name;   // "f32", or the struct's name
  const char *c_name; // in OpenCL C: "float"; "uchar" for bool; the struct's name
  size_t size, align;
  const ka_field *fields;
};

// The number types, indexed by ka_type_id.
extern const ka_dtype ka_dtypes[KA_STRUCT];

static inline bool ka_dtype_is_float(const ka_dtype *dtype) {
  return dtype->id >= KA_F16 && dtype->id <= KA_F64;
}

// The number type with that name, or NULL.
const ka_dtype *ka_dtype_find(const char *name);

// The struct with these fields, laid out as OpenCL C lays it out; their offsets are ignored.
// The same name and fields give the same address, which lasts as long as the process.
const ka_dtype *ka_dtype_struct(const char *name, const ka_field *fields, int count,
                                ka_error *error);

// The struct declared last with exactly these field names and types, or NULL.
const ka_dtype *ka_dtype_struct_like(const ka_field *fields, int count);

// The field with that name, or NULL.
const ka_field *ka_dtype_field(const ka_dtype *dtype, const char *name);

// Whether the type is `id`, or a struct that holds one.
bool ka_dtype_holds(const ka_dtype *dtype, ka_type_id id);

// An element of a number type.
double ka_element_to_double(const ka_dtype *dtype, const void *element);

// IEEE binary16, rounded to nearest even.
uint16_t ka_half_from_double(double value);
double ka_half_to_double(uint16_t bits);
