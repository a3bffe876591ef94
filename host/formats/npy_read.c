#include "formats/npy_read.h"

#include "formats/pieces.h"
#include "support/bools.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Elements that need rearranging pass through a buffer that stays in the cache.
enum { BUFFER_BYTES = 256 << 10 };

static bool take(ka_byte_source *source, void *bytes, size_t count, ka_error *error) {
  if (count > source->left) return KA_FAIL(error, "it is truncated: it ends inside its header");
  source->left -= count;
  return source->read(source->context, bytes, count, error);
}

static bool read_header_length(ka_byte_source *source, size_t *length, ka_error *error) {
  enum { MAGIC = sizeof KA_NPY_MAGIC - 1 };
  unsigned char bytes[MAGIC] = {0};
  if (source->left == 0) return KA_FAIL(error, "it is empty");
  if (!take(source, bytes, source->left < MAGIC ? source->left : MAGIC, error)) return false;
  if (bytes[0] == 0x80) return KA_FAIL(error, "it is a pickle, which kalua never reads");
  if (memcmp(bytes, KA_NPY_MAGIC, MAGIC) != 0)
    return KA_FAIL(error, "it is not a .npy or .npz file: it lacks the magic bytes of both");
  if (!take(source, bytes, 2, error)) return false;
  if (bytes[0] < 1 || bytes[0] > 3 || bytes[1] != 0)
    return KA_FAIL(error, "it has .npy version %d.%d; kalua reads 1.0 to 3.0", bytes[0], bytes[1]);
  int width = bytes[0] == 1 ? 2 : 4;
  if (!take(source, bytes, (size_t)width, error)) return false;
  for (*length = 0; width--;) *length = *length << 8 | bytes[width];
  if (*length <= KA_NPY_MAX_HEADER) return true;
  return KA_FAIL(error, "its header claims %zu bytes; the limit is %d", *length, KA_NPY_MAX_HEADER);
}

static bool read_header(ka_byte_source *source, ka_npy_header *header, ka_error *error) {
  size_t length;
  if (!read_header_length(source, &length, error)) return false;
  char *text = malloc(length + 1);
  if (!text) return KA_FAIL(error, "out of memory");
  bool parsed =
      take(source, text, length, error) && ka_npy_parse_header(text, length, header, error);
  free(text);
  return parsed;
}

// A file does not name its structs. One that the user has declared with the same fields is taken
// to be meant; any other gets a name of its own.
static const ka_dtype *struct_of(const ka_field *fields, int count, ka_error *error) {
  static int unnamed;
  const ka_dtype *declared = ka_dtype_struct_like(fields, count);
  if (declared) return declared;
  char name[32];
  snprintf(name, sizeof name, "record%d", ++unnamed);
  return ka_dtype_struct(name, fields, count, error);
}

// The type of the part at *next, which moves past it and its fields.
static const ka_dtype *resolve_type(const ka_npy_part **next, ka_error *error) {
  const ka_npy_part *part = (*next)++;
  if (part->id != KA_STRUCT) return &ka_dtypes[part->id];
  ka_field fields[KA_NPY_MAX_PARTS];
  for (int i = 0; i < part->field_count; i++) {
    fields[i] = (ka_field){.name = (*next)->name};
    fields[i].dtype = resolve_type(next, error);
    if (!fields[i].dtype) return NULL;
  }
  return struct_of(fields, part->field_count, error);
}

// Lists the moves for a value at `offset` whose part is at *next. Returns whether any is needed.
static bool plan_moves(ka_npy_reader *reader, const ka_npy_part **next, const ka_dtype *dtype,
                       size_t offset) {
  const ka_npy_part *part = (*next)++;
  bool needed = part->swapped || part->offset != offset || part->size != dtype->size;
  if (dtype->id != KA_STRUCT)
    reader->moves[reader->move_count++] =
        (ka_npy_move){part->offset, offset, part->size, part->swapped};
  for (int i = 0; i < dtype->field_count; i++)
    needed |= plan_moves(reader, next, dtype->fields[i].dtype, offset + dtype->fields[i].offset);
  return needed;
}

bool ka_npy_begin(ka_npy_reader *reader, ka_byte_source source, ka_error *error) {
  const ka_npy_header *header = &reader->header;
  reader->source = source;
  if (!read_header(&reader->source, &reader->header, error)) return false;
  if ((uint64_t)header->bytes > reader->source.left)
    return KA_FAIL(error,
                   "it is truncated: its header claims shape %s, which is %" PRId64
                   " bytes, but only %" PRIu64 " follow",
                   ka_shape_describe(header->ndim, header->shape).text, header->bytes,
                   reader->source.left);
  const ka_npy_part *next = header->parts;
  reader->dtype = resolve_type(&next, error);
  if (!reader->dtype) return false;
  next = header->parts;
  reader->move_count = 0;
  if (!plan_moves(reader, &next, reader->dtype, 0)) reader->move_count = 0;
  return true;
}

#define COPY_EACH(type, convert)                                                                   \
  for (int64_t i = 0; i < count; i++) {                                                            \
    type value;                                                                                    \
    memcpy(&value, from + (size_t)i * from_step, sizeof value);                                    \
    value = swapped ? convert(value) : value;                                                      \
    memcpy(to + (size_t)i * to_step, &value, sizeof value);                                        \
  }

// Makes one move in each of `count` elements, which lie the given steps apart.
static void apply_move(const ka_npy_move *move, char *to, size_t to_step, const char *from,
                       size_t from_step, int64_t count) {
  bool swapped = move->swapped;
  to += move->to;
  from += move->from;
  switch (move->size) {
  case 1: COPY_EACH(uint8_t, +) break;
  case 2: COPY_EACH(uint16_t, __builtin_bswap16) break;
  case 4: COPY_EACH(uint32_t, __builtin_bswap32) break;
  default: COPY_EACH(uint64_t, __builtin_bswap64)
  }
}

static int64_t least(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static bool read_moved(ka_npy_reader *reader, void *elements, int64_t count, ka_error *error) {
  size_t stored = reader->header.parts[0].size, size = reader->dtype->size;
  if (reader->move_count == 0) return take(&reader->source, elements, (size_t)count * size, error);
  int64_t batch = least(count, BUFFER_BYTES / (int64_t)stored + 1);
  char *buffer = malloc((size_t)batch * stored);
  bool good = buffer || KA_FAIL(error, "out of memory");
  for (char *to = elements; good && count; to += (size_t)batch * size, count -= batch) {
    batch = least(batch, count);
    good = take(&reader->source, buffer, (size_t)batch * stored, error);
    if (reader->dtype->id == KA_STRUCT) memset(to, 0, (size_t)batch * size); // the padding
    for (int m = 0; good && m < reader->move_count; m++)
      apply_move(&reader->moves[m], to, size, buffer, stored, batch);
  }
  free(buffer);
  return good;
}

bool ka_npy_read_elements(ka_npy_reader *reader, void *elements, int64_t count, ka_error *error) {
  if (!read_moved(reader, elements, count, error)) return false;
  ka_settle_bools(reader->dtype, elements, elements, (size_t)count);
  return true;
}

bool ka_npy_read_array(ka_npy_reader *reader, const ka_array *array, ka_error *error) {
  ka_pieces pieces = ka_pieces_of(array, reader->header.fortran_order, KA_WRITE);
  while (ka_pieces_next(&pieces, error)) {
    if (pieces.count == 0) return true;
    if (!ka_npy_read_elements(reader, pieces.mapping.data, pieces.count, error)) break;
  }
  ka_pieces_stop(&pieces);
  return false;
}
