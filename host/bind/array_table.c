// Arrays from nested tables, and back.
#include "bind/array.h"
#include "bind/device.h"
#include "bind/value.h"

#include <inttypes.h>
#include <stdio.h>

// LuaJIT keeps this many items in a table's list part.
enum { LONGEST_LIST = 1 << 27 };

typedef struct {
  const ka_dtype *dtype;
  bool (*convert)(lua_State *, int, const ka_dtype *, void *, ka_error *);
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
  ka_raise(L, "array: at %s: %s", place, reader->error.message);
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
      ka_raise(L, "array: the tables nest too deep; the limit is %d dimensions", KA_MAX_DIMS);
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
  size_t length = ka_check_list(L, -1, "array");
  if ((int64_t)length == expected) return;
  ka_error_set(&reader->error, "the table is ragged: this row has length %zu, the first %" PRId64,
               length, expected);
  refuse_item(L, reader, depth);
}

// Reads the value on top of the stack, and pops it.
static void read_item(lua_State *L, table_reader *reader, int depth) {
  if (depth == reader->ndim) {
    if (!reader->convert(L, -1, reader->dtype, reader->next, &reader->error))
      refuse_item(L, reader, depth);
    reader->next += reader->dtype->size;
  } else {
    check_row(L, reader, depth);
    for (int i = 1; i <= reader->shape[depth]; i++) {
      reader->position[depth] = i;
      lua_rawgeti(L, -1, i);
      read_item(L, reader, depth + 1);
    }
  }
  lua_pop(L, 1);
}

// (table, dtype?, device?)
static int l_from_table(lua_State *L) {
  table_reader reader;
  reader.dtype = lua_isnoneornil(L, 2) ? NULL : ka_check_dtype(L, 2, "array");
  reader.convert = reader.dtype ? ka_to_element : ka_to_default_element;
  ka_device *device =
      lua_isnoneornil(L, 3) ? ka_check_current_device(L, "array") : ka_check_device(L, 3, "array");
  lua_settop(L, 1);
  lua_pushvalue(L, 1);
  find_shape(L, &reader);
  if (reader.ndim == 0)
    ka_raise(L, "array: expected a list, as in {1, 2, 3}, got %s", ka_describe_value(L, 1).text);
  if (!reader.dtype) reader.dtype = ka_default_dtype(L, -1);

  ka_push_new_array(L, device, reader.dtype, reader.ndim, reader.shape, "array");
  ka_mapping *mapping = ka_push_mapping(L, -1, KA_WRITE, "array");
  reader.next = mapping->data;
  lua_pushvalue(L, 1);
  read_item(L, &reader, 0);
  ka_close_mapping(L, mapping, "array");
  lua_pop(L, 1);
  return 1;
}

// Returns the element after those that it used.
static const char *push_item(lua_State *L, const ka_array *array, int depth, const char *next) {
  if (depth == array->ndim) {
    ka_push_element(L, array->dtype, next);
    return next + array->dtype->size;
  }
  int length = (int)array->shape[depth];
  lua_createtable(L, length, 0);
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
