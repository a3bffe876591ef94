// A kernel's parameters, as the launcher needs to know them.
#pragma once

#include "support/dtype.h"

#define KA_MAX_PARAMETERS 128

typedef enum { KA_SPACE_PRIVATE, KA_SPACE_GLOBAL, KA_SPACE_CONSTANT, KA_SPACE_LOCAL } ka_space;

typedef enum {
  KA_BASE_UNKNOWN, // nothing that Lua can pass
  KA_BASE_VOID,
  KA_BASE_DTYPE,
  KA_BASE_GENERIC,  // a capital letter, taken from the arrays passed
  KA_BASE_INDEX,    // ka_int
  KA_BASE_SIGNLESS, // an integer of SPIR-V, which keeps only the size
  KA_BASE_OPAQUE,   // a struct of a plain program, known only by its size
} ka_base;

// A type with its typedefs resolved.
typedef struct {
  ka_space space;
  ka_base base;
  const ka_dtype *dtype; // DTYPE and SIGNLESS
  int width;             // of a vector; else 1
  size_t size;           // OPAQUE
  char letter;           // GENERIC
  bool is_const;         // of what a pointer points to
  int pointers;
} ka_ctype;

typedef struct {
  const char *name;
  const char *spelling; // its type, as the user wrote it
  ka_ctype type;
  // What the kernel does with a pointer.
  bool written;
  bool by_index;      // subscripted by ka_index()
  bool only_by_index; // and used in no other way
  bool flat;          // used without regard to strides
  bool measured;      // given to ka_len
  bool shaped;        // given to ka_dim or ka_at
  int rank;           // the number of indices that ka_at gives it, or 0
} ka_parameter;

// Whether `name` is one of OpenCL C's number or vector types; if so, fills in `type`.
bool ka_ctype_named(const char *name, ka_ctype *type);

// The same for a struct among `types`, which ends in NULL.
bool ka_ctype_listed(const ka_dtype *const *types, const char *name, ka_ctype *type);

static inline bool ka_takes_array(const ka_parameter *parameter) {
  return parameter->type.pointers && parameter->type.space != KA_SPACE_LOCAL;
}

static inline bool ka_takes_scratch(const ka_parameter *parameter) {
  return parameter->type.pointers && parameter->type.space == KA_SPACE_LOCAL;
}

// The numbers that one element holds in memory: a vector of 3 takes the room of 4.
static inline int ka_stored_width(const ka_ctype *type) {
  return type->width == 3 ? 4 : type->width;
}
