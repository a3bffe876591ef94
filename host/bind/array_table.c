// Arrays from nested tables, and back.
#include "bind/array.h"
#include "bind/device.h"
#include "bind/value.h"
#include "support/number.h"

#include <inttypes.h>
#include <stdio.h>

// LuaJIT keeps this many items in a table's list part.
enum { LONGEST_LIST = 1 << 27 };

typedef struct {
  const char *operation;
  const ka_dtype *dtype;
  bool named; // whether the user chose the type
  int ndim;
  int64_t shape[KA_MAX_DIMS];
  int position[KA_MAX_DIMS]; // of the item being read, from 1
  char *next;
  ka_error error;
} table_reader;

// Raises the reader's error, about the item `depth` tables in.
static _Noreturn void refuse_item(lua_State *L, const table_reader *reader, int depth) {
  char place[KA_MAX_DIMS * 12 + 1] = "";
  size_t at = 0;
  for (int d = 0; d < depth; d++)
    at += (size_t)snprintf(place + at, sizeof place - at, "[%d]", reader->position[d]);
  ka_raise(L, "%s: at %s: %s", reader->operation, place, reader->error.message);
}

// A struct's table has named fields, so it is told from a row by having keys but no items.
static bool is_row(lua_State *L, const ka_dtype *dtype) {
  if (!lua_istable(L, -1)) return false;
  if (!dtype || dtype->id != KA_STRUCT || lua_objlen(L, -1) > 0) return true;
  lua_pushnil(L);
  if (!lua_next(L, -2)) return true;
  lua_pop(L, 2);
  return false;
}

// Follows the first items down from the table on top of the stack, and leaves the last in its
// place.
static void find_shape(lua_State *L, table_reader *reader) {
  for (reader->ndim = 0; is_row(L, reader->dtype); reader->ndim++) {
    if (reader->ndim == KA_MAX_DIMS)
      ka_raise(L, "%s: the tables nest too deep; the limit is %d dimensions", reader->operation,
               KA_MAX_DIMS);
    reader->shape[reader->ndim] = (int64_t)lua_objlen(L, -1);
    lua_rawgeti(L, -1, 1);
    lua_remove(L, -2);
  }
}

static void check_row(lua_State *L, table_reader *reader, int depth) {
  int64_t expected = reader->shape[depth];
  if (!lua_istable(L, -1)) {
    ka_error_set(&reader->error, "%s stands where the first row is a list of %" PRId64,
                 ka_describe_value(L, -1).text, expected);
    refuse_item(L, reader, depth);
  }
  size_t length = ka_check_list(L, -1, reader->operation);
  if ((int64_t)length == expected) return;
  ka_error_set(&reader->error, "the table is ragged: this row has length %zu, the first %" PRId64,
               length, expected);
  refuse_item(L, reader, depth);
}

// The usual case, without the calls that the general one takes.
static inline bool store_plain_number(lua_State *L, const ka_dtype *dtype, bool named, void *at) {
  if (lua_type(L, -1) != LUA_TNUMBER || dtype->id == KA_STRUCT) return false;
  ka_number value = {KA_F64, .real = lua_tonumber(L, -1)};
  return ka_number_store(value, dtype, at) &&
         (named || dtype->id != KA_F32 || ka_number_survives_f32(value, (float)value.real));
}

static void read_elements(lua_State *L, table_reader *reader) {
  enum { POPPED_TOGETHER = 16 };
  const ka_dtype *dtype = reader->dtype;
  const bool named = reader->named;
  const int row = lua_gettop(L), axis = reader->ndim - 1, length = (int)reader->shape[axis];
  char *next = reader->next;
  for (int i = 1; i <= length; i++, next += dtype->size) {
    if (i % POPPED_TOGETHER == 0) lua_settop(L, row);
    lua_rawgeti(L, row, i);
    if (store_plain_number(L, dtype, named, next)) continue;
    if ((named ? ka_to_element : ka_to_default_element)(L, -1, dtype, next, &reader->error))
      continue;
    reader->position[axis] = i;
    refuse_item(L, reader, reader->ndim);
  }
  lua_settop(L, row);
  reader->next = next;
}

// Reads the table on top of the stack, and pops it.
static void read_row(lua_State *L, table_reader *reader, int depth) {
  check_row(L, reader, depth);
  if (depth == reader->ndim - 1) {
    read_elements(L, reader);
  } else {
    for (int i = 1; i <= reader->shape[depth]; i++) {
      reader->position[depth] = i;
      lua_rawgeti(L, -1, i);
      read_row(L, reader, depth + 1);
    }
  }
  lua_pop(L, 1);
}

// (table, dtype?, device?, operation?)
static int l_from_table(lua_State *L) {
  table_reader reader;
  const char *operation = reader.operation = luaL_optstring(L, 4, "array");
  reader.named = !lua_isnoneornil(L, 2);
  reader.dtype = reader.named ? ka_check_dtype(L, 2, operation) : NULL;
  ka_device *device = lua_isnoneornil(L, 3) ? ka_check_current_device(L, operation)
                                            : ka_check_device(L, 3, operation);
  lua_settop(L, 4);
  lua_pushvalue(L, 1);
  find_shape(L, &reader);
  if (reader.ndim == 0)
    ka_raise(L, "%s: expected a list, as in {1, 2, 3}, got %s", operation,
             ka_describe_value(L, 1).text);
  if (!reader.named) reader.dtype = ka_default_dtype(L, -1);

  ka_push_new_array(L, device, reader.dtype, reader.ndim, reader.shape, operation);
  ka_mapping *mapping = ka_push_mapping(L, -1, KA_WRITE, operation);
  reader.next = mapping->data;
  lua_pushvalue(L, 1);
  read_row(L, &reader, 0);
  ka_close_mapping(L, mapping, operation);
  lua_pop(L, 1);
  return 1;
}

// False if Lua needs something other than a number for any of them.
static bool load_numbers(const ka_dtype *dtype, const char *elements, int count, double *numbers) {
  bool plain = true;
#define LOAD_AS(ID)                                                                                \
  case ID:                                                                                         \
    for (int i = 0; i < count; i++, elements += dtype->size) {                                     \
      const ka_number value = ka_number_load(&(const ka_dtype){.id = ID}, (const void *)elements); \
      const double number = ka_number_to_double(value);                                            \
      numbers[i] = number == number ? number : NAN; /* other NaNs may mean objects to Lua */       \
      plain &= value.kind == KA_F64 || fabs(number) < (double)KA_EXACT_LIMIT;                      \
    }                                                                                              \
    return plain
  switch (dtype->id) {
    LOAD_AS(KA_I8);
    LOAD_AS(KA_I16);
    LOAD_AS(KA_I32);
    LOAD_AS(KA_I64);
    LOAD_AS(KA_U8);
    LOAD_AS(KA_U16);
    LOAD_AS(KA_U32);
    LOAD_AS(KA_U64);
    LOAD_AS(KA_F16);
    LOAD_AS(KA_F32);
    LOAD_AS(KA_F64);
  default: return false;
  }
#undef LOAD_AS
}

// The script may have changed `require`.
static void push_store_numbers(lua_State *L) {
  static const char name[] = "kalua.internal.store_numbers";
  lua_getfield(L, LUA_REGISTRYINDEX, name);
  if (!lua_isnil(L, -1)) return;
  lua_getfield(L, LUA_REGISTRYINDEX, "_PRELOAD");
  lua_getfield(L, -1, name);
  lua_call(L, 0, 1);
  lua_replace(L, -3);
  lua_pop(L, 1);
  lua_pushvalue(L, -1);
  lua_setfield(L, LUA_REGISTRYINDEX, name);
}

// Fills the list on top of the stack.
static void store_elements(lua_State *L, const ka_dtype *dtype, const char *elements, int length) {
  enum { BATCH = 1024, WORTH_A_CALL = 32 };
  double numbers[BATCH];
  for (int done = 0; done < length; done += BATCH, elements += BATCH * dtype->size) {
    const int count = length - done < BATCH ? length - done : BATCH;
    if (count >= WORTH_A_CALL && load_numbers(dtype, elements, count, numbers)) {
      push_store_numbers(L);
      lua_pushvalue(L, -2);
      lua_pushinteger(L, done);
      lua_pushlightuserdata(L, numbers);
      lua_pushinteger(L, count);
      lua_call(L, 4, 0);
      continue;
    }
    for (int i = 0; i < count; i++) {
      ka_push_element(L, dtype, elements + (size_t)i * dtype->size);
      lua_rawseti(L, -2, done + i + 1);
    }
  }
}

// Returns the element after those that it used.
static const char *push_item(lua_State *L, const ka_array *array, int depth, const char *next) {
  if (depth == array->ndim) {
    ka_push_element(L, array->dtype, next);
    return next + array->dtype->size;
  }
  const int length = (int)array->shape[depth];
  lua_createtable(L, length, 0);
  if (depth == array->ndim - 1) {
    store_elements(L, array->dtype, next, length);
    return next + (size_t)length * array->dtype->size;
  }
  for (int i = 1; i <= length; i++) {
    next = push_item(L, array, depth + 1, next);
    lua_rawseti(L, -2, i);
  }
  return next;
}

static int l_table(lua_State *L) {
  const ka_array *array = ka_check_array(L, 1, "table");
  int64_t lists = 1;
  for (int d = 0; d < array->ndim && lists > 0; lists *= array->shape[d++])
    if (array->shape[d] >= LONGEST_LIST || lists >= LONGEST_LIST)
      ka_raise(L, "table: %s is too large for Lua's tables; use slices or a:host",
               ka_describe_value(L, 1).text);
  luaL_checkstack(L, KA_MAX_DIMS + LUA_MINSTACK, "table");
  ka_mapping *mapping = ka_push_mapping(L, 1, KA_READ, "table");
  push_item(L, &mapping->array, 0, mapping->data);
  ka_close_mapping(L, mapping, "table");
  return 1;
}

void ka_bind_array_table(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"from_table", l_from_table}, {"table", l_table}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
