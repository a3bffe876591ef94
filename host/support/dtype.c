// The number types, the layout of users' structs, and half-precision conversion.
#include "support/dtype.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NUMBER(id, name, c_name, size) [id] = {id, 0, name, c_name, size, size, NULL}

const ka_dtype ka_dtypes[KA_STRUCT] = {
    NUMBER(KA_BOOL, "bool", "uchar", 1), NUMBER(KA_I8, "i8", "char", 1),
    NUMBER(KA_I16, "i16", "short", 2),   NUMBER(KA_I32, "i32", "int", 4),
    NUMBER(KA_I64, "i64", "long", 8),    NUMBER(KA_U8, "u8", "uchar", 1),
    NUMBER(KA_U16, "u16", "ushort", 2),  NUMBER(KA_U32, "u32", "uint", 4),
    NUMBER(KA_U64, "u64", "ulong", 8),   NUMBER(KA_F16, "f16", "half", 2),
    NUMBER(KA_F32, "f32", "float", 4),   NUMBER(KA_F64, "f64", "double", 8),
};

const ka_dtype *ka_dtype_find(const char *name) {
  for (const ka_dtype *dtype = ka_dtypes; dtype < ka_dtypes + KA_STRUCT; dtype++)
    if (dtype->name[0] == name[0] && dtype->name[1] == name[1] && strcmp(dtype->name, name) == 0)
      return dtype;
  return NULL;
}

const ka_field *ka_dtype_field(const ka_dtype *dtype, const char *name) {
  for (int i = 0; i < dtype->field_count; i++)
    if (strcmp(dtype->fields[i].name, name) == 0) return &dtype->fields[i];
  return NULL;
}

bool ka_dtype_holds(const ka_dtype *dtype, ka_type_id id) {
  for (int i = 0; i < dtype->field_count; i++)
    if (ka_dtype_holds(dtype->fields[i].dtype, id)) return true;
  return dtype->id == id;
}

enum { LONGEST_NAME = 63, DEEPEST_STRUCT = 16 };

static bool is_listed(const char *list, const char *word, size_t length) {
  for (const char *at = list; *at; at += strcspn(at, " ") + 1)
    if (strncmp(at, word, length) == 0 && at[length] == ' ') return true;
  return false;
}

static bool is_reserved(const char *name) {
  static const char keywords[] =
      "asm auto bool break case complex const constant continue default do else enum extern false "
      "for generic global goto if inline kernel local pipe private read_only read_write register "
      "restrict return signed sizeof static struct switch true typedef typeof union unsigned "
      "vec_step void volatile while write_only size_t ptrdiff_t intptr_t uintptr_t event_t "
      "sampler_t image1d_t image2d_t image3d_t NULL NAN INFINITY ";
  static const char scalars[] = "char uchar short ushort int uint long ulong half float double ";
  size_t length = strlen(name), stem = strcspn(name, "0123456789");
  bool scalar_or_vector = is_listed(scalars, name, stem) &&
                          (stem == length || is_listed("2 3 4 8 16 ", name + stem, length - stem));
  return scalar_or_vector || is_listed(keywords, name, length) || strncmp(name, "__", 2) == 0 ||
         (name[0] == '_' && isupper((unsigned char)name[1]));
}

static bool check_name(const char *name, ka_error *error) {
  static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
  size_t length = strlen(name);
  if (length == 0 || length > LONGEST_NAME || strspn(name, letters) != length ||
      isdigit((unsigned char)name[0]))
    return KA_FAIL(error, "'%.80s' is not a C name: use up to %d letters, digits and underscores",
                   name, LONGEST_NAME);
  if (is_reserved(name))
    return KA_FAIL(error, "'%s' is reserved in OpenCL C; choose another name", name);
  return true;
}

static int depth(const ka_dtype *dtype) {
  int deepest = 0;
  for (int i = 0; i < dtype->field_count; i++) {
    int below = 1 + depth(dtype->fields[i].dtype);
    if (below > deepest) deepest = below;
  }
  return deepest;
}

static bool check_fields(const ka_field *fields, int count, ka_error *error) {
  if (count < 1 || count > KA_MAX_FIELDS)
    return KA_FAIL(error, "a struct has from 1 to %d fields, not %d", KA_MAX_FIELDS, count);
  for (int i = 0; i < count; i++) {
    if (!check_name(fields[i].name, error)) return false;
    if (depth(fields[i].dtype) >= DEEPEST_STRUCT)
      return KA_FAIL(error, "structs nest at most %d deep", DEEPEST_STRUCT);
    for (int j = 0; j < i; j++)
      if (strcmp(fields[i].name, fields[j].name) == 0)
        return KA_FAIL(error, "two fields are named '%s'", fields[i].name);
  }
  return true;
}

// One allocation holds a struct, its fields and, after them, all the names.
typedef struct known_struct {
  struct known_struct *next;
  ka_dtype dtype;
  ka_field fields[];
} known_struct;

static known_struct *known_structs;

static bool has_fields(const ka_dtype *dtype, const ka_field *fields, int count) {
  if (dtype->field_count != count) return false;
  for (int i = 0; i < count; i++)
    if (dtype->fields[i].dtype != fields[i].dtype ||
        strcmp(dtype->fields[i].name, fields[i].name) != 0)
      return false;
  return true;
}

const ka_dtype *ka_dtype_struct_like(const ka_field *fields, int count) {
  for (known_struct *known = known_structs; known; known = known->next)
    if (has_fields(&known->dtype, fields, count)) return &known->dtype;
  return NULL;
}

static size_t round_up(size_t size, size_t align) {
  return (size + align - 1) / align * align;
}

static const char *keep_name(char **space, const char *name) {
  const char *kept = *space;
  *space = stpcpy(*space, name) + 1;
  return kept;
}

static known_struct *lay_out(const char *name, const ka_field *fields, int count) {
  size_t names = ((size_t)count + 1) * (LONGEST_NAME + 1);
  known_struct *made = malloc(sizeof *made + (size_t)count * sizeof *fields + names);
  if (!made) return NULL;
  char *space = (char *)(made->fields + count);
  size_t size = 0, align = 1;
  for (int i = 0; i < count; i++) {
    const ka_dtype *dtype = fields[i].dtype;
    size = round_up(size, dtype->align);
    made->fields[i] = (ka_field){keep_name(&space, fields[i].name), dtype, size};
    size += dtype->size;
    if (dtype->align > align) align = dtype->align;
  }
  name = keep_name(&space, name);
  made->dtype =
      (ka_dtype){KA_STRUCT, count, name, name, round_up(size, align), align, made->fields};
  return made;
}

const ka_dtype *ka_dtype_struct(const char *name, const ka_field *fields, int count,
                                ka_error *error) {
  if (!check_name(name, error) || !check_fields(fields, count, error)) return NULL;
  if (ka_dtype_find(name) || strncmp(name, "ka_", 3) == 0 || strncmp(name, "KA_", 3) == 0) {
    ka_error_set(error, "'%s' is one of kalua's own names; choose another", name);
    return NULL;
  }
  for (known_struct *known = known_structs; known; known = known->next)
    if (strcmp(known->dtype.name, name) == 0 && has_fields(&known->dtype, fields, count))
      return &known->dtype;

  known_struct *made = lay_out(name, fields, count);
  if (!made) {
    ka_error_set(error, "out of memory");
    return NULL;
  }
  if (made->dtype.size > KA_MAX_ELEMENT) {
    ka_error_set(error, "%s takes %zu bytes, and the limit is %d", name, made->dtype.size,
                 KA_MAX_ELEMENT);
    free(made);
    return NULL;
  }
  made->next = known_structs;
  known_structs = made;
  return &made->dtype;
}

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00, HALF_FRACTION = 0x3ff };
enum { EXTRA_BITS = 52 - 10, EXTRA_BIAS = 1023 - 15 }; // of a double over a half

uint16_t ka_half_from_double(double value) {
  uint16_t sign = signbit(value) ? HALF_SIGN : 0;
  double magnitude = fabs(value);
  if (isnan(value)) return sign | HALF_NAN;
  if (magnitude >= 65520) return sign | HALF_INFINITY;
  if (magnitude < 0x1p-14) return sign | (uint16_t)lrint(magnitude * 0x1p24);
  uint64_t bits;
  memcpy(&bits, &magnitude, sizeof bits);
  // Just under half a step, plus the lowest kept bit, rounds ties to even.
  bits += (UINT64_C(1) << (EXTRA_BITS - 1)) - 1 + (bits >> EXTRA_BITS & 1);
  return sign | (uint16_t)((bits >> EXTRA_BITS) - (EXTRA_BIAS << 10));
}

double ka_half_to_double(uint16_t bits) {
  unsigned exponent = bits & HALF_INFINITY, fraction = bits & HALF_FRACTION;
  double magnitude;
  if (exponent == HALF_INFINITY) {
    magnitude = fraction ? NAN : INFINITY;
  } else if (exponent == 0) {
    magnitude = fraction * 0x1p-24;
  } else {
    uint64_t wide = (uint64_t)((exponent | fraction) + (EXTRA_BIAS << 10)) << EXTRA_BITS;
    memcpy(&magnitude, &wide, sizeof magnitude);
  }
  return bits & HALF_SIGN ? -magnitude : magnitude;
}
