// Writing NumPy's .npy format, to a file or for a member of an archive.
#pragma once

#include "formats/pieces.h"
#include "support/text.h"

// What one .npy holds: an array, or else a number on the host, which gets no dimensions.
typedef struct {
  const ka_array *array;
  const ka_dtype *dtype;
  _Alignas(8) unsigned char number[8];
} ka_npy_value;

// Gives a value's .npy bytes, a run at a time.
typedef struct {
  uint64_t total; // of all the runs
  ka_text head;   // the first run: the header, and a number's bytes
  bool head_given;
  ka_pieces pieces;
} ka_npy_encoder;

// Call ka_npy_encoder_end whether or not this succeeds.
bool ka_npy_encoder_begin(ka_npy_encoder *encoder, const ka_npy_value *value, ka_error *error);
// The run lasts until the next call. Its count is 0 after the last.
bool ka_npy_encoder_next(ka_npy_encoder *encoder, const char **run, size_t *count, ka_error *error);
void ka_npy_encoder_end(ka_npy_encoder *encoder);

// A failure leaves the old file as it was.
bool ka_npy_save(const char *path, const ka_npy_value *value, ka_error *error);
