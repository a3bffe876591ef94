#include "formats/npy_write.h"

#include "formats/npy_header.h"
#include "support/file.h"

#include <fcntl.h>

bool ka_npy_encoder_begin(ka_npy_encoder *encoder, const ka_npy_value *value, ka_error *error) {
  const ka_array *array = value->array;
  *encoder = (ka_npy_encoder){0};
  if (array) {
    // A transpose is written as it lies in memory, as NumPy writes one.
    bool fortran_order = !array->contiguous && ka_pieces_of(array, true, KA_READ).array.contiguous;
    encoder->pieces = ka_pieces_of(array, fortran_order, KA_READ);
    ka_npy_format_header(&encoder->head, array->dtype, fortran_order, array->ndim, array->shape);
    encoder->total = ka_array_bytes(array);
  } else {
    ka_npy_format_header(&encoder->head, value->dtype, false, 0, NULL);
    ka_text_add(&encoder->head, value->number, value->dtype->size);
  }
  encoder->total += encoder->head.length;
  return !encoder->head.failed || KA_FAIL(error, "out of memory");
}

bool ka_npy_encoder_next(ka_npy_encoder *encoder, const char **run, size_t *count,
                         ka_error *error) {
  ka_pieces *pieces = &encoder->pieces;
  *run = encoder->head.data;
  *count = encoder->head_given ? 0 : encoder->head.length;
  encoder->head_given = true;
  if (*count || pieces->array.size == 0) return true;
  if (!ka_pieces_next(pieces, error)) return false;
  *run = pieces->mapping.data;
  *count = (size_t)pieces->count * pieces->array.dtype->size;
  return true;
}

void ka_npy_encoder_end(ka_npy_encoder *encoder) {
  ka_pieces_stop(&encoder->pieces);
  ka_text_free(&encoder->head);
}

static bool write_runs(ka_npy_encoder *encoder, ka_draft *draft, ka_error *error) {
  // Only a hint, which makes large writes quicker; they themselves report a full disk.
  fallocate(draft->descriptor, FALLOC_FL_KEEP_SIZE, 0, (off_t)encoder->total);
  const char *run;
  size_t count;
  while (ka_npy_encoder_next(encoder, &run, &count, error)) {
    if (count == 0) return ka_draft_commit(draft, error);
    if (!ka_draft_write(draft, run, count, error)) break;
  }
  ka_draft_discard(draft);
  return false;
}

bool ka_npy_save(const char *path, const ka_npy_value *value, ka_error *error) {
  ka_npy_encoder encoder;
  ka_draft draft;
  bool saved = ka_npy_encoder_begin(&encoder, value, error) && ka_draft_open(&draft, path, error) &&
               write_runs(&encoder, &draft, error);
  ka_npy_encoder_end(&encoder);
  return saved;
}
