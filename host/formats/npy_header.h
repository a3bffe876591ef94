// The text at the start of a .npy file: a Python dict of the element type, the order and the shape.
#pragma once

#include "support/dtype.h"
#include "support/text.h"

#define KA_NPY_MAGIC "\x93NUMPY"

enum { KA_NPY_MAX_HEADER = 1 << 20, KA_NPY_MAX_PARTS = 512, KA_NPY_MAX_NESTING = 16 };

// The element type, or one field of it.
typedef struct {
  char name[64];
  ka_type_id id;
  bool swapped;        // in the other byte order than this machine's
  int field_count;     // a struct's fields follow it, each followed by its own
  size_t offset, size; // within the file's element, which may be packed
} ka_npy_part;

typedef struct {
  bool fortran_order;
  int ndim;
  int64_t shape[KA_MAX_DIMS];
  int64_t size, bytes; // of all the elements
  int part_count;
  ka_npy_part parts[KA_NPY_MAX_PARTS]; // the first is the whole element
} ka_npy_header;

// Reads the dict. Allocates nothing, and takes any bytes.
bool ka_npy_parse_header(const char *text, size_t length, ka_npy_header *header, ka_error *error);

// Appends all that comes before the elements.
void ka_npy_format_header(ka_text *text, const ka_dtype *dtype, bool fortran_order, int ndim,
                          const int64_t *shape);
