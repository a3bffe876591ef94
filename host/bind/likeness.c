#include "bind/likeness.h"

#include "bind/array.h"
#include "bind/value.h"
#include "support/number.h"

#include <string.h>

enum { DEEPEST_TABLE = 2 };

// A value's first word has one of these, and above it some detail.
typedef enum {
  NIL,
  BOOLEAN,
  NUMBER,
  STRING,
  TYPE,
  TABLE,
  END,
  ARRAY,
  SAME_ARRAY,
  KIND_BITS = 8
} kind;

typedef struct {
  lua_State *L;
  ka_likeness *out;
  int kept; // the top of the stack, but for the tables that are being read
} describer;

static uint64_t *add_words(const describer *d, kind first, uint64_t detail, size_t more) {
  ka_likeness *out = d->out;
  if (more >= (size_t)(KA_LIKENESS_WORDS - out->length)) return NULL;
  uint64_t *words = out->words + out->length;
  out->length += 1 + (int)more;
  *words = first | detail << KIND_BITS;
  return words + 1;
}

// An array in a table stays on the stack, beneath that table.
static int keep(describer *d, int index) {
  if (index > 0) return index;
  lua_pushvalue(d->L, index);
  lua_insert(d->L, ++d->kept);
  return d->kept;
}

static bool add_array(describer *d, int index, const ka_array *array) {
  ka_tape_inputs *inputs = &d->out->inputs;
  if (!array->storage || inputs->array_count == KA_TAPE_INPUTS) return false;
  int sharer = 0;
  for (int i = 0; i < inputs->array_count; i++) {
    if (inputs->arrays[i] == array) return add_words(d, SAME_ARRAY, (uint64_t)i, 0);
    if (inputs->arrays[i]->storage == array->storage) sharer = i + 1;
  }
  const uint64_t detail =
      (uint64_t)(array->ndim | sharer << 8 | array->storage->device->position << 16);
  uint64_t *words = add_words(d, ARRAY, detail, 1 + 2 * (size_t)array->ndim + (sharer > 0));
  if (!words) return false;
  *words++ = (uintptr_t)array->dtype;
  for (int axis = 0; axis < array->ndim; axis++) {
    *words++ = (uint64_t)array->shape[axis];
    *words++ = (uint64_t)array->strides[axis];
  }
  if (sharer)
    *words = (uint64_t)(ka_array_start(array) - ka_array_start(inputs->arrays[sharer - 1]));
  d->out->places[inputs->array_count] = keep(d, index);
  inputs->arrays[inputs->array_count++] = array;
  return true;
}

static bool add_number(const describer *d, int index) {
  ka_tape_inputs *inputs = &d->out->inputs;
  if (inputs->number_count == KA_TAPE_NUMBERS) return false;
  ka_number number = {KA_F64, .real = lua_tonumber(d->L, index)};
  inputs->numbers[inputs->number_count++] = number.real;
  return add_words(d, NUMBER, ka_number_make_whole(&number), 0);
}

static bool add_string(const describer *d, int index) {
  size_t length;
  const char *text = lua_tolstring(d->L, index, &length);
  uint64_t *words = add_words(d, STRING, length, length / sizeof *words + 1);
  if (!words) return false;
  words[length / sizeof *words] = 0;
  memcpy(words, text, length);
  return true;
}

// A list's keys are in the words themselves, since numbers may vary.
static bool add_key(const describer *d) {
  if (lua_type(d->L, -2) == LUA_TSTRING) return add_string(d, -2);
  uint64_t *words = lua_type(d->L, -2) == LUA_TNUMBER ? add_words(d, NUMBER, 0, 1) : NULL;
  return words && memcpy(words, &(double){lua_tonumber(d->L, -2)}, sizeof *words);
}

static bool add_value(describer *d, int index, int depth);

static bool add_table(describer *d, int index, int depth) {
  lua_State *L = d->L;
  if (lua_getmetatable(L, index)) {
    lua_pop(L, 1);
    const ka_dtype *dtype = ka_test_dtype(L, index < 0 ? lua_gettop(L) : index);
    uint64_t *words = dtype ? add_words(d, TYPE, 0, 1) : NULL;
    if (words) *words = (uintptr_t)dtype;
    return words;
  }
  if (depth == DEEPEST_TABLE || !add_words(d, TABLE, 0, 0)) return false;
  for (lua_pushnil(L); lua_next(L, index < 0 ? -2 : index); lua_pop(L, 1))
    if (!lua_checkstack(L, LUA_MINSTACK) || !add_key(d) || !add_value(d, -1, depth + 1))
      return false;
  return add_words(d, END, 0, 0);
}

// `index` is an argument's, or -1 for a value in a table.
static bool add_value(describer *d, int index, int depth) {
  const ka_array *array = ka_test_array(d->L, index);
  if (array) return add_array(d, index, array);
  switch (lua_type(d->L, index)) {
  case LUA_TNIL: return add_words(d, NIL, 0, 0);
  case LUA_TBOOLEAN: return add_words(d, BOOLEAN, (uint64_t)lua_toboolean(d->L, index), 0);
  case LUA_TNUMBER: return add_number(d, index);
  case LUA_TSTRING: return add_string(d, index);
  case LUA_TTABLE: return add_table(d, index, depth);
  default: return false;
  }
}

// With no array to say where the work runs, it runs on the current device.
static bool add_current_device(const describer *d) {
  ka_error ignored;
  const ka_device *device = ka_device_current(&ignored);
  return device && add_words(d, END, (uint64_t)device->position, 0);
}

bool ka_likeness_of(lua_State *L, uint64_t function, ka_likeness *likeness) {
  const int count = lua_gettop(L);
  describer d = {L, likeness, count};
  likeness->words[0] = function;
  likeness->length = 1;
  likeness->inputs.array_count = likeness->inputs.number_count = 0;
  for (int index = 1; index <= count; index++)
    if (!add_value(&d, index, 0)) return false;
  return likeness->inputs.array_count > 0 || add_current_device(&d);
}
