// NumPy's .npz format: a zip archive of .npy files, by libzip.
#pragma once

#include "formats/npy_read.h"
#include "formats/npy_write.h"

typedef struct {
  const char *name; // with its ".npy"
  ka_npy_value value;
} ka_npz_member;

// A failure leaves the old file as it was.
bool ka_npz_save(const char *path, const ka_npz_member *members, size_t count, bool compress,
                 ka_error *error);

// Whether the open file begins as a zip archive does.
bool ka_npz_detect(int descriptor);

// Start from {0}.
typedef struct {
  struct zip *zip;
  struct zip_file *member; // the one being read
  int64_t count;
  uint64_t unclaimed; // bytes of the file that no member opened so far has taken
} ka_npz_reader;

// Reads the directory of an open file of `size` bytes. The descriptor stays the caller's.
bool ka_npz_open(ka_npz_reader *reader, int descriptor, uint64_t size, ka_error *error);
const char *ka_npz_name(const ka_npz_reader *reader, int64_t index);

// Gives a member's bytes, whose number has been checked against what the file can hold.
bool ka_npz_begin_member(ka_npz_reader *reader, int64_t index, ka_byte_source *source,
                         ka_error *error);
// Reads what is left of the member, and fails if its checksum is wrong.
bool ka_npz_end_member(ka_npz_reader *reader, ka_error *error);

// Safe at any point.
void ka_npz_close(ka_npz_reader *reader);
