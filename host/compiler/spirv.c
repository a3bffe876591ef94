#include "compiler/spirv.h"

#include <string.h>

enum { MAGIC = 0x07230203, HEADER_WORDS = 5, DEEPEST_TYPE = 8 };

enum {
  OP_NAME = 5,
  OP_ENTRY_POINT = 15,
  OP_TYPE_INT = 21,
  OP_TYPE_FLOAT = 22,
  OP_TYPE_VECTOR = 23,
  OP_TYPE_STRUCT = 30,
  OP_TYPE_POINTER = 32,
  OP_FUNCTION = 54,
  OP_FUNCTION_PARAMETER = 55,
  OP_FUNCTION_END = 56,
};

enum { STORAGE_CONSTANT = 0, STORAGE_LOCAL = 4, STORAGE_GLOBAL = 5 };

// Positions count words. Position 0, the magic number, stands for no instruction.
static uint32_t word_at(const ka_source *module, size_t at) {
  uint32_t word = 0;
  if (at < module->length / 4) memcpy(&word, module->text + 4 * at, 4);
  return word;
}

static uint32_t opcode_at(const ka_source *module, size_t at) {
  return word_at(module, at) & 0xffff;
}

static size_t after(const ka_source *module, size_t at) {
  return at + (word_at(module, at) >> 16);
}

bool ka_spirv_check(const ka_source *source, ka_error *error) {
  if (word_at(source, 0) != MAGIC) return KA_FAIL(error, "%s is not a SPIR-V module", source->file);
  size_t last = HEADER_WORDS;
  while (after(source, last) > last && after(source, last) < source->length / 4)
    last = after(source, last);
  return (after(source, last) * 4 == source->length &&
          opcode_at(source, last) == OP_FUNCTION_END) ||
         KA_FAIL(error, "the SPIR-V module %s is cut short or damaged", source->file);
}

// The first instruction with an opcode from `first` to `last` whose operand at `slot` is `id`.
static size_t find(const ka_source *module, uint32_t first, uint32_t last, size_t slot,
                   uint32_t id) {
  for (size_t at = HEADER_WORDS; at < module->length / 4; at = after(module, at))
    if (opcode_at(module, at) >= first && opcode_at(module, at) <= last &&
        word_at(module, at + slot) == id)
      return at;
  return 0;
}

// The module's text ends in a zero byte, so a string that starts within it ends too.
static const char *string_at(const ka_source *module, size_t at) {
  return at < module->length / 4 ? module->text + 4 * at : "";
}

static const char *name_of(const ka_source *module, uint32_t id) {
  size_t at = find(module, OP_NAME, OP_NAME, 1, id);
  return at ? string_at(module, at + 2) : "";
}

static void read_number(uint32_t opcode, uint32_t bits, ka_ctype *type) {
  for (const ka_dtype *dtype = &ka_dtypes[KA_F64]; dtype > &ka_dtypes[KA_BOOL]; dtype--)
    if (dtype->size * 8 == bits && ka_dtype_is_float(dtype) == (opcode == OP_TYPE_FLOAT)) {
      type->base = opcode == OP_TYPE_FLOAT ? KA_BASE_DTYPE : KA_BASE_SIGNLESS;
      type->dtype = dtype;
    }
}

static void read_type(const ka_source *module, uint32_t id, int depth, ka_ctype *type) {
  const size_t at = depth < DEEPEST_TYPE ? find(module, OP_TYPE_INT, OP_TYPE_POINTER, 1, id) : 0;
  const uint32_t opcode = opcode_at(module, at), first = word_at(module, at + 2),
                 second = word_at(module, at + 3);
  if (opcode == OP_TYPE_INT || opcode == OP_TYPE_FLOAT) {
    read_number(opcode, first, type);
  } else if (opcode == OP_TYPE_VECTOR && second >= 2 && second <= 16) {
    type->width = (int)second;
    read_type(module, first, depth + 1, type);
  } else if (opcode == OP_TYPE_POINTER && depth == 0) { // to private memory: a struct by value
    if (first == STORAGE_GLOBAL) type->space = KA_SPACE_GLOBAL;
    if (first == STORAGE_CONSTANT) type->space = KA_SPACE_CONSTANT;
    if (first == STORAGE_LOCAL) type->space = KA_SPACE_LOCAL;
    type->pointers = type->space != KA_SPACE_PRIVATE;
    read_type(module, second, depth + 1, type);
  } else if (opcode == OP_TYPE_STRUCT) {
    const char *name = name_of(module, id), *dot = strchr(name, '.');
    ka_ctype_listed(module->types, dot ? dot + 1 : name, type);
  }
}

static size_t find_function(const ka_source *module, const char *kernel) {
  for (size_t at = HEADER_WORDS; at < module->length / 4; at = after(module, at))
    if (opcode_at(module, at) == OP_ENTRY_POINT && strcmp(string_at(module, at + 3), kernel) == 0)
      return find(module, OP_FUNCTION, OP_FUNCTION, 2, word_at(module, at + 2));
  return 0;
}

void ka_spirv_parameters(const ka_source *source, const char *kernel, ka_parameter *parameters,
                         int count) {
  size_t at = find_function(source, kernel);
  for (ka_parameter *parameter = parameters; parameter < parameters + count; parameter++) {
    *parameter = (ka_parameter){"", "unknown", .type = {.width = 1}};
    if (at) at = after(source, at);
    if (opcode_at(source, at) != OP_FUNCTION_PARAMETER) continue;
    read_type(source, word_at(source, at + 1), 0, &parameter->type);
    parameter->name = name_of(source, word_at(source, at + 2));
    if (parameter->type.dtype) parameter->spelling = parameter->type.dtype->c_name;
    parameter->written = parameter->type.space == KA_SPACE_GLOBAL;
  }
}
