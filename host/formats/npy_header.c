#include "formats/npy_header.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')

static const char *const type_codes[KA_STRUCT] = {
    [KA_BOOL] = "b1", [KA_I8] = "i1",  [KA_I16] = "i2", [KA_I32] = "i4",
    [KA_I64] = "i8",  [KA_U8] = "u1",  [KA_U16] = "u2", [KA_U32] = "u4",
    [KA_U64] = "u8",  [KA_F16] = "f2", [KA_F32] = "f4", [KA_F64] = "f8"};

typedef struct {
  const char *start, *next, *end;
  ka_npy_header *header;
  ka_error *error;
} parser;

static bool expected(parser *p, const char *what) {
  return KA_FAIL(p->error, "its header is damaged: expected %s at byte %td", what,
                 p->next - p->start);
}

static void skip_space(parser *p) {
  while (p->next < p->end && isspace((unsigned char)*p->next)) p->next++;
}

static bool accept(parser *p, const char *token) {
  skip_space(p);
  size_t length = strlen(token);
  if ((size_t)(p->end - p->next) < length || memcmp(p->next, token, length) != 0) return false;
  p->next += length;
  return true;
}

static bool expect(parser *p, const char *token) {
  return accept(p, token) || expected(p, token);
}

// After an item of a list that `closer` ends: takes the comma, if more may follow.
static bool end_item(parser *p, const char *closer) {
  if (accept(p, ",")) return true;
  return (p->next < p->end && *p->next == *closer) || expected(p, closer);
}

static bool parse_string(parser *p, char *string, size_t capacity) {
  if (!accept(p, "'") && !accept(p, "\"")) return expected(p, "a string");
  const char *close = memchr(p->next, p->next[-1], (size_t)(p->end - p->next));
  if (!close) return expected(p, "a closing quote");
  size_t length = (size_t)(close - p->next);
  if (length >= capacity)
    return KA_FAIL(p->error, "its header has a name of more than %zu bytes", capacity - 1);
  for (size_t i = 0; i < length; i++)
    string[i] = iscntrl((unsigned char)p->next[i]) ? '?' : p->next[i];
  string[length] = '\0';
  p->next = close + 1;
  return true;
}

static bool parse_count(parser *p, int64_t *count) {
  skip_space(p);
  if (p->next == p->end || !isdigit((unsigned char)*p->next)) return expected(p, "a length");
  for (*count = 0; p->next < p->end && isdigit((unsigned char)*p->next); p->next++)
    if (__builtin_mul_overflow(*count, 10, count) ||
        __builtin_add_overflow(*count, *p->next - '0', count))
      return KA_FAIL(p->error, "its header claims a length beyond 2^63");
  accept(p, "L"); // as Python 2 wrote long integers
  return true;
}

static bool refuse_type(parser *p, const char *code, char kind) {
  if (kind == 'O')
    return KA_FAIL(p->error,
                   "it holds pickled Python objects ('%s'), which kalua never reads; "
                   "save an array of numbers",
                   code);
  const char *what = kind == 'c'                  ? "complex numbers"
                     : kind == 'U' || kind == 'S' ? "strings"
                     : kind == 'M' || kind == 'm' ? "dates or times"
                                                  : "elements";
  return KA_FAIL(p->error,
                 "it holds %s of the unsupported type '%s'; convert them in NumPy to "
                 "bool, integers, or floats of 16 to 64 bits",
                 what, code);
}

// "<f4". A field with no name and a type such as "|V4" is padding, and keeps the id KA_STRUCT.
static bool parse_type_code(parser *p, ka_npy_part *part, bool may_pad) {
  char code[32];
  if (!parse_string(p, code, sizeof code)) return false;
  const char *kind = code + (*code && strchr("<>|=", *code));
  if (may_pad && *kind == 'V') {
    parser digits = {kind, kind + 1, kind + strlen(kind), p->header, p->error};
    int64_t size;
    if (!parse_count(&digits, &size) || size > UINT16_MAX) return refuse_type(p, code, *kind);
    part->size = (size_t)size;
    return true;
  }
  for (ka_type_id id = 0; id < KA_STRUCT; id++) {
    if (strcmp(kind, type_codes[id]) != 0) continue;
    part->id = id;
    part->size = ka_dtypes[id].size;
    part->swapped = part->size > 1 && (*code == '<' || *code == '>') && *code != NATIVE_ORDER;
    return true;
  }
  return refuse_type(p, code, *kind);
}

static bool parse_type(parser *p, ka_npy_part *part, int depth);

// ('name', type)
static bool parse_field(parser *p, ka_npy_part *whole, int depth) {
  ka_npy_header *header = p->header;
  if (header->part_count == KA_NPY_MAX_PARTS)
    return KA_FAIL(p->error, "its elements have more than %d fields", KA_NPY_MAX_PARTS - 1);
  ka_npy_part *field = &header->parts[header->part_count++];
  *field = (ka_npy_part){.id = KA_STRUCT, .offset = whole->offset + whole->size};
  if (!expect(p, "(")) return false;
  if (accept(p, "(")) return KA_FAIL(p->error, "its fields have titles, which are unsupported");
  if (!parse_string(p, field->name, sizeof field->name) || !expect(p, ",") ||
      !parse_type(p, field, depth + 1) || !end_item(p, ")"))
    return false;
  if (!accept(p, ")"))
    return KA_FAIL(p->error,
                   "its field '%s' is an array, which is unsupported; give each number "
                   "a field of its own",
                   field->name);
  whole->size += field->size;
  bool padding = field->id == KA_STRUCT && field->field_count == 0;
  if (padding)
    header->part_count--;
  else
    whole->field_count++;
  return true;
}

static bool parse_type(parser *p, ka_npy_part *part, int depth) {
  if (!accept(p, "[")) return parse_type_code(p, part, depth > 0 && !*part->name);
  if (depth == KA_NPY_MAX_NESTING)
    return KA_FAIL(p->error, "its structs nest more than %d deep", KA_NPY_MAX_NESTING);
  while (!accept(p, "]"))
    if (!parse_field(p, part, depth) || !end_item(p, "]")) return false;
  return part->field_count > 0 || KA_FAIL(p->error, "it holds a struct with no fields");
}

static bool parse_descr(parser *p) {
  p->header->part_count = 1;
  p->header->parts[0] = (ka_npy_part){.id = KA_STRUCT};
  return parse_type(p, p->header->parts, 0);
}

static bool parse_order(parser *p) {
  p->header->fortran_order = accept(p, "True");
  return p->header->fortran_order || accept(p, "False") || expected(p, "True or False");
}

static bool parse_shape(parser *p) {
  ka_npy_header *header = p->header;
  if (!expect(p, "(")) return false;
  for (header->ndim = 0; !accept(p, ")"); header->ndim++) {
    if (header->ndim == KA_MAX_DIMS)
      return KA_FAIL(p->error, "it has more dimensions than the limit of %d", KA_MAX_DIMS);
    if (!parse_count(p, &header->shape[header->ndim]) || !end_item(p, ")")) return false;
  }
  return true;
}

static bool count_elements(ka_npy_header *header, ka_error *error) {
  bool empty = false;
  header->bytes = (int64_t)header->parts[0].size;
  for (int d = 0; d < header->ndim; d++) {
    if (header->shape[d] == 0)
      empty = true;
    else if (__builtin_mul_overflow(header->bytes, header->shape[d], &header->bytes))
      return KA_FAIL(error, "its header claims a shape of more than 2^63 bytes");
  }
  if (empty) header->bytes = 0;
  header->size = header->bytes / (int64_t)header->parts[0].size;
  return true;
}

bool ka_npy_parse_header(const char *text, size_t length, ka_npy_header *header, ka_error *error) {
  enum { KEYS = 3 };
  static const char *const keys[KEYS] = {"descr", "fortran_order", "shape"};
  static bool (*const parse_value[KEYS])(parser *) = {parse_descr, parse_order, parse_shape};
  bool seen[KEYS] = {false};
  parser p = {text, text, text + length, header, error};
  if (!expect(&p, "{")) return false;
  while (!accept(&p, "}")) {
    char key[64];
    if (!parse_string(&p, key, sizeof key) || !expect(&p, ":")) return false;
    int k = 0;
    while (k < KEYS && strcmp(key, keys[k]) != 0) k++;
    if (k == KEYS) return KA_FAIL(error, "its header is damaged: it has the unknown key '%s'", key);
    if (!parse_value[k](&p) || !end_item(&p, "}")) return false;
    seen[k] = true;
  }
  skip_space(&p);
  if (p.next != p.end) return expected(&p, "the end");
  for (int k = 0; k < KEYS; k++)
    if (!seen[k]) return KA_FAIL(error, "its header is damaged: it lacks '%s'", keys[k]);
  return count_elements(header, error);
}

static void format_padding(ka_text *text, size_t from, size_t to) {
  if (to > from) ka_text_format(text, "('', '|V%zu'), ", to - from);
}

static void format_type(ka_text *text, const ka_dtype *dtype) {
  if (dtype->id != KA_STRUCT) {
    ka_text_format(text, "'%c%s'", dtype->size == 1 ? '|' : NATIVE_ORDER, type_codes[dtype->id]);
    return;
  }
  size_t end = 0;
  ka_text_put(text, "[");
  for (const ka_field *field = dtype->fields; field < dtype->fields + dtype->field_count; field++) {
    format_padding(text, end, field->offset);
    ka_text_format(text, "('%s', ", field->name);
    format_type(text, field->dtype);
    ka_text_put(text, "), ");
    end = field->offset + field->dtype->size;
  }
  format_padding(text, end, dtype->size);
  ka_text_put(text, "]");
}

void ka_npy_format_header(ka_text *text, const ka_dtype *dtype, bool fortran_order, int ndim,
                          const int64_t *shape) {
  ka_text dict = {0};
  ka_text_put(&dict, "{'descr': ");
  format_type(&dict, dtype);
  ka_text_format(&dict, ", 'fortran_order': %s, 'shape': (", fortran_order ? "True" : "False");
  for (int d = 0; d < ndim; d++) ka_text_format(&dict, d ? ", %" PRId64 : "%" PRId64, shape[d]);
  ka_text_put(&dict, ndim == 1 ? ",), }" : "), }");

  // Version 1 has two bytes for the length, and version 2 four. Elements start on a multiple of 64.
  unsigned char version = dict.length + 64 <= UINT16_MAX ? 1 : 2;
  size_t before = strlen(KA_NPY_MAGIC) + 2 + 2 * (size_t)version;
  size_t length = (before + dict.length + 64) / 64 * 64 - before;
  unsigned char fields[] = {version, 0, length, length >> 8, length >> 16, length >> 24};
  ka_text_put(text, KA_NPY_MAGIC);
  ka_text_add(text, fields, 2 + 2 * (size_t)version);
  ka_text_format(text, "%-*s\n", (int)length - 1, ka_text_string(&dict));
  text->failed |= dict.failed;
  ka_text_free(&dict);
}
