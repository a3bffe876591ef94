// A variant is one way to compile a kernel. Its plan lists the hidden arguments that follow the
// user's, for the generator and the launcher alike.
#pragma once

#include "compiler/unit.h"

// The device's fault record, and after it the sink that bad global accesses are sent to.
typedef struct {
  uint32_t tag, site;
  int64_t index, length;
} ka_fault_record;

enum { KA_SINK_OFFSET = 128, KA_SINK_BYTES = KA_MAX_ELEMENT };

// kernels/prelude/index.cl describes these.
typedef enum { KA_LAYOUT_SWEPT, KA_LAYOUT_DIRECT, KA_LAYOUT_FOLDED } ka_layout;

// What a variant fixes about one argument.
typedef struct {
  const ka_dtype *dtype; // that a generic parameter stands for
  int16_t ndim;          // of a shaped array
  int16_t dense;         // its last stride is 1
  int32_t twin;          // 1 + the position of an earlier argument that is the same array, or 0
} ka_binding;

// Variants are compared as bytes, up to the last parameter's binding: zero one before filling it.
typedef struct {
  uint8_t layout, shuffle, ndims;
  uint8_t row; // swept: the length of the last dimension, where that is worth fixing; else 0
  bool index32;
  bool checked;  // subscripts are checked
  bool proved;   // except those that are ka_index(), which the host has checked
  bool distinct; // no written array overlaps another, twins aside
  bool crowded;  // local arrays leave no room for their sinks
  int subgroup;  // the width, if the kernel has any use for one
  int group[KA_MAX_DIMS];
  ka_binding bindings[KA_MAX_PARAMETERS];
} ka_variant;

typedef enum {
  KA_HIDDEN_OFFSET, // long: in bytes
  KA_HIDDEN_LENGTH, // ka_int, as are all down to STRETCH
  KA_HIDDEN_DIM,
  KA_HIDDEN_STRIDE,
  KA_HIDDEN_SINK, // where in a scratch array bad accesses go
  KA_HIDDEN_RANGE,
  KA_HIDDEN_FIRST_GROUP, // folded: where this launch starts, by hardware dimension
  KA_HIDDEN_STRETCH,     // swept: the items that one work-item runs
  KA_HIDDEN_FAULT,       // a buffer
  KA_HIDDEN_TAG,         // uint
  KA_HIDDEN_ADDRESS, // callable: a buffer for the function's address, written if the stretch is 0
} ka_hidden_kind;

typedef struct {
  uint8_t kind, parameter, axis;
} ka_hidden;

typedef struct {
  bool reports;  // can write to the fault record
  bool probes;   // is swept, and tests some subscripts only at the ends of a row
  bool votes;    // tests that a group agrees on some condition
  bool callable; // is swept, and has a function that takes its arguments as one block
  int count;
  ka_hidden hidden[KA_MAX_PARAMETERS * (3 + 2 * KA_MAX_DIMS) + KA_MAX_DIMS + 6];
} ka_plan;

// In such a block, each argument starts at a multiple of this many bytes.
enum { KA_SLOT_BYTES = 8 };

void ka_plan_make(const ka_unit *unit, const ka_variant *variant, ka_plan *plan);

// Refuses a variant that would not run right on its device.
bool ka_variant_check(const ka_unit *unit, const ka_variant *variant, ka_error *error);

// Whether the running kernel tests this site.
bool ka_site_is_live(const ka_site *site, const ka_variant *variant);

// Whether a faulting item goes on to a sink, as it must when others wait for it, or stops.
static inline bool ka_uses_sinks(const ka_unit *unit) {
  return unit->uses & KA_USES_COLLECTIVE;
}

static inline int ka_variant_group_size(const ka_variant *variant) {
  int size = 1;
  for (int d = 0; d < variant->ndims; d++) size *= variant->group[d];
  return size;
}

// The number type or struct of a parameter, or of each part of a vector; NULL for `void`.
const ka_dtype *ka_parameter_dtype(const ka_unit *unit, const ka_variant *variant, int position);

// Whether the variant computes with half, rather than only loading and storing it.
bool ka_computes_half(const ka_unit *unit, const ka_variant *variant);
