// Reading NumPy's .npy format, from a file or from a member of an archive.
#pragma once

#include "formats/npy_header.h"
#include "formats/source.h"
#include "runtime/array.h"

// Takes one number from the file's element to its place in kalua's.
typedef struct {
  size_t from, to, size;
  bool swapped;
} ka_npy_move;

typedef struct {
  ka_byte_source source;
  ka_npy_header header;
  const ka_dtype *dtype;
  int move_count; // 0 when the file's elements are laid out as kalua's are
  ka_npy_move moves[KA_NPY_MAX_PARTS];
} ka_npy_reader;

// Reads the header, and checks that the source holds all that it promises. Needs no closing.
bool ka_npy_begin(ka_npy_reader *reader, ka_byte_source source, ka_error *error);

// Reads the next `count` elements, in the file's order, as elements of reader->dtype.
bool ka_npy_read_elements(ka_npy_reader *reader, void *elements, int64_t count, ka_error *error);

// Reads all the elements into a contiguous array of the header's shape.
bool ka_npy_read_array(ka_npy_reader *reader, const ka_array *array, ka_error *error);
