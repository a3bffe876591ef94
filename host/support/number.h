// Numbers on their way to and from elements. Inline, since tables convert millions of them.
#pragma once

#include "support/dtype.h"

#include <math.h>

// Doubles hold every whole number up to this one.
#define KA_EXACT_LIMIT (INT64_C(1) << 53)

// A number in the widest type of its kind: KA_F64, KA_I64 or KA_U64.
typedef struct {
  ka_type_id kind;
  union {
    double real;
    int64_t whole;
    uint64_t natural;
  };
} ka_number;

// An element of any number type, at any address.
typedef union {
  int8_t i8;
  int16_t i16;
  int32_t i32;
  int64_t i64;
  uint8_t u8;
  uint16_t u16;
  uint32_t u32;
  uint64_t u64;
  float f32;
  double f64;
} __attribute__((may_alias, packed)) ka_cell;

static inline ka_number ka_number_load(const ka_dtype *dtype, const ka_cell *at) {
  switch (dtype->id) {
  case KA_I8: return (ka_number){KA_I64, .whole = at->i8};
  case KA_I16: return (ka_number){KA_I64, .whole = at->i16};
  case KA_I32: return (ka_number){KA_I64, .whole = at->i32};
  case KA_I64: return (ka_number){KA_I64, .whole = at->i64};
  case KA_U8: return (ka_number){KA_I64, .whole = at->u8};
  case KA_U16: return (ka_number){KA_I64, .whole = at->u16};
  case KA_U32: return (ka_number){KA_I64, .whole = at->u32};
  case KA_U64: return (ka_number){KA_U64, .natural = at->u64};
  case KA_F16: return (ka_number){KA_F64, .real = ka_half_to_double(at->u16)};
  case KA_F32: return (ka_number){KA_F64, .real = at->f32};
  case KA_F64: return (ka_number){KA_F64, .real = at->f64};
  default: return (ka_number){KA_I64, .whole = at->u8 != 0};
  }
}

static inline double ka_number_to_double(ka_number value) {
  if (value.kind == KA_F64) return value.real;
  return value.kind == KA_I64 ? (double)value.whole : (double)value.natural;
}

// Turns the number into KA_I64 if that holds it, else KA_U64. False if neither does.
static inline bool ka_number_make_whole(ka_number *value) {
  if (value->kind == KA_U64 && value->natural <= INT64_MAX) value->kind = KA_I64;
  if (value->kind != KA_F64) return true;
  double real = value->real;
  if (real >= -0x1p63 && real < 0x1p63 && (double)(int64_t)real == real)
    *value = (ka_number){KA_I64, .whole = (int64_t)real};
  else if (real >= 0x1p63 && real < 0x1p64)
    *value = (ka_number){KA_U64, .natural = (uint64_t)real};
  return value->kind != KA_F64;
}

typedef struct {
  int64_t least;
  uint64_t most;
} ka_whole_range;

// What bool and the integer types hold, indexed by ka_type_id.
extern const ka_whole_range ka_ranges[KA_U64 + 1];

static inline bool ka_number_store_whole(ka_number value, const ka_dtype *dtype, ka_cell *at) {
  if (!ka_number_make_whole(&value)) return false;
  bool negative = value.kind == KA_I64 && value.whole < 0;
  if (negative ? value.whole < ka_ranges[dtype->id].least
               : value.natural > ka_ranges[dtype->id].most)
    return false;
  switch (dtype->size) {
  case 1: at->u8 = (uint8_t)value.natural; break;
  case 2: at->u16 = (uint16_t)value.natural; break;
  case 4: at->u32 = (uint32_t)value.natural; break;
  default: at->u64 = value.natural;
  }
  return true;
}

// Rounds to a float type. False if an integer type or bool cannot hold the number exactly.
static inline bool ka_number_store(ka_number value, const ka_dtype *dtype, ka_cell *at) {
  if (!ka_dtype_is_float(dtype)) return ka_number_store_whole(value, dtype, at);
  if (dtype->id == KA_F64)
    at->f64 = ka_number_to_double(value);
  else if (dtype->id == KA_F16)
    at->u16 = ka_half_from_double(ka_number_to_double(value));
  else if (value.kind == KA_F64)
    at->f32 = (float)value.real;
  else // by way of a double it would be rounded twice
    at->f32 = value.kind == KA_I64 ? (float)value.whole : (float)value.natural;
  return true;
}

// Fractions and very large numbers are taken for measurements, which may be rounded. A whole
// number may be a count or an identifier, which may not.
static inline bool ka_number_survives_f32(ka_number value, float rounded) {
  if (value.kind != KA_F64) {
    ka_number back = {KA_F64, .real = rounded};
    return ka_number_make_whole(&back) && back.natural == value.natural;
  }
  double real = value.real;
  if (rounded == real || isnan(real)) return true;
  if (rounded == 0 || isinf(rounded)) return false;
  return fabs(real) > (double)KA_EXACT_LIMIT || (double)(int64_t)real != real;
}

// Whole numbers in full, and others in the fewest digits that read back the same as `dtype`.
void ka_number_format(ka_number value, const ka_dtype *dtype, char *text, size_t size);
