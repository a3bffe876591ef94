#include "formats/pieces.h"

enum { PIECE_BYTES = 8 << 20 };

ka_pieces ka_pieces_of(const ka_array *array, bool fortran_order, int access) {
  ka_pieces pieces = {.array = *array, .access = access};
  for (int d = 0; fortran_order && d < array->ndim; d++) {
    pieces.array.shape[d] = array->shape[array->ndim - 1 - d];
    pieces.array.strides[d] = array->strides[array->ndim - 1 - d];
  }
  ka_array_refresh(&pieces.array);
  return pieces;
}

// The largest block of whole rows, or of rows of rows, that begins at `start` and fits a piece.
// It borrows the array's storage.
static ka_array block_at(const ka_array *array, int64_t start) {
  ka_array block = *array;
  int64_t room = PIECE_BYTES / (int64_t)array->dtype->size;
  for (int d = array->ndim - 1; d >= 0; d--) {
    int64_t first = start % array->shape[d], left = array->shape[d] - first;
    start /= array->shape[d];
    block.offset += first * array->strides[d];
    block.shape[d] = left < room ? left : room;
    room = block.shape[d] == array->shape[d] ? room / array->shape[d] : 1;
  }
  ka_array_refresh(&block);
  return block;
}

static bool release(ka_pieces *pieces, ka_error *error) {
  if (pieces->count == 0) return true;
  pieces->done += pieces->count;
  pieces->count = 0;
  return ka_array_unmap(&pieces->mapping, error);
}

bool ka_pieces_next(ka_pieces *pieces, ka_error *error) {
  if (!release(pieces, error)) return false;
  if (pieces->done == pieces->array.size) return true;
  ka_array block = block_at(&pieces->array, pieces->done);
  if (!ka_array_map(&block, pieces->access, &pieces->mapping, error)) return false;
  pieces->count = block.size;
  return true;
}

void ka_pieces_stop(ka_pieces *pieces) {
  ka_error ignored;
  release(pieces, &ignored);
}
