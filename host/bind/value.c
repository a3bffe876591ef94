// Lua values as elements and shapes, and as words in messages.
#include "bind/value.h"
#include "bind/array.h"
#include "support/number.h"

#include <inttypes.h>
#include <lualib.h>
#include <stdio.h>
#include <string.h>

// LuaJIT's type code for cdata, which lua.h does not name.
enum { TYPE_CDATA = 10 };

#define ISTYPE "kalua.istype"
#define INT64 "kalua.int64_t"
#define UINT64 "kalua.uint64_t"

static bool is_cdata_of(lua_State *L, int index, const char *ctype) {
  lua_pushvalue(L, index);
  lua_getfield(L, LUA_REGISTRYINDEX, ISTYPE);
  lua_getfield(L, LUA_REGISTRYINDEX, ctype);
  lua_pushvalue(L, -3);
  lua_call(L, 2, 1);
  bool is = lua_toboolean(L, -1);
  lua_pop(L, 2);
  return is;
}

static bool read_boxed_number(lua_State *L, int index, ka_number *value) {
  const ka_typed_number *typed = ka_test_typed_number(L, index);
  if (typed)
    *value = ka_number_load(typed->dtype, (const void *)typed->bytes);
  else if (lua_type(L, index) == TYPE_CDATA && is_cdata_of(L, index, INT64))
    *value = ka_number_load(&ka_dtypes[KA_I64], lua_topointer(L, index));
  else if (lua_type(L, index) == TYPE_CDATA && is_cdata_of(L, index, UINT64))
    *value = ka_number_load(&ka_dtypes[KA_U64], lua_topointer(L, index));
  else
    return false;
  return true;
}

static inline bool read_number(lua_State *L, int index, ka_number *value) {
  if (lua_type(L, index) != LUA_TNUMBER) return read_boxed_number(L, index, value);
  *value = (ka_number){KA_F64, .real = lua_tonumber(L, index)};
  return true;
}

bool ka_to_integer(lua_State *L, int index, int64_t *value) {
  ka_number read;
  if (!read_number(L, index, &read) || !ka_number_make_whole(&read) || read.kind != KA_I64)
    return false;
  *value = read.whole;
  return true;
}

__attribute__((cold, noinline)) static bool refuse(lua_State *L, int index, const ka_dtype *dtype,
                                                   ka_error *error) {
  ka_value_text value = ka_describe_value(L, index);
  ka_number read;
  if (dtype->id == KA_BOOL)
    return KA_FAIL(error, "%s is not true, false, 0 or 1, as bool needs", value.text);
  if (!read_number(L, index, &read))
    return KA_FAIL(error, "%s is not a number, as %s needs", value.text, dtype->name);
  if (ka_number_to_double(read) != floor(ka_number_to_double(read)))
    return KA_FAIL(error, "%s is not a whole number, as %s needs", value.text, dtype->name);
  return KA_FAIL(error, "%s is out of range for %s, which holds %" PRId64 " to %" PRIu64,
                 value.text, dtype->name, ka_ranges[dtype->id].least, ka_ranges[dtype->id].most);
}

static bool has_only_fields(lua_State *L, int table, const ka_dtype *dtype, ka_error *error) {
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
    bool named = lua_type(L, -2) == LUA_TSTRING;
    if (named && ka_dtype_field(dtype, lua_tostring(L, -2))) continue;
    if (named)
      ka_error_set(error, "%s has no field '%.80s'", dtype->name, lua_tostring(L, -2));
    else
      ka_error_set(error, "the fields of %s are given by name, as in {%s = ...}", dtype->name,
                   dtype->fields[0].name);
    lua_pop(L, 2);
    return false;
  }
  return true;
}

static bool to_struct(lua_State *L, int index, const ka_dtype *dtype, char *element,
                      ka_error *error) {
  if (!lua_istable(L, index))
    return KA_FAIL(error, "%s is not a table of fields, as %s needs",
                   ka_describe_value(L, index).text, dtype->name);
  int table = index < 0 ? index + lua_gettop(L) + 1 : index;
  if (!has_only_fields(L, table, dtype, error)) return false;
  memset(element, 0, dtype->size);
  for (const ka_field *field = dtype->fields; field < dtype->fields + dtype->field_count; field++) {
    lua_pushstring(L, field->name);
    lua_rawget(L, table);
    bool stored = ka_to_element(L, -1, field->dtype, element + field->offset, error);
    lua_pop(L, 1);
    if (!stored)
      return KA_FAIL(error, "field '%s' of %s: %s", field->name, dtype->name, error->message);
  }
  return true;
}

bool ka_to_element(lua_State *L, int index, const ka_dtype *dtype, void *element, ka_error *error) {
  if (dtype->id == KA_STRUCT) return to_struct(L, index, dtype, element, error);
  if (dtype->id == KA_BOOL && lua_isboolean(L, index)) {
    *(uint8_t *)element = (uint8_t)lua_toboolean(L, index);
    return true;
  }
  ka_number value;
  return (read_number(L, index, &value) && ka_number_store(value, dtype, element)) ||
         refuse(L, index, dtype, error);
}

void ka_check_element(lua_State *L, int index, const ka_dtype *dtype, void *element,
                      const char *operation) {
  ka_error error;
  if (!ka_to_element(L, index, dtype, element, &error))
    ka_raise(L, "%s: %s", operation, error.message);
}

const ka_dtype *ka_default_dtype(lua_State *L, int index) {
  const ka_typed_number *typed = ka_test_typed_number(L, index);
  return typed ? typed->dtype : &ka_dtypes[lua_isboolean(L, index) ? KA_BOOL : KA_F32];
}

bool ka_to_default_element(lua_State *L, int index, const ka_dtype *dtype, void *element,
                           ka_error *error) {
  ka_number value;
  if (dtype->id != KA_F32 || !read_number(L, index, &value))
    return ka_to_element(L, index, dtype, element, error);
  ka_number_store(value, dtype, element);
  return ka_number_survives_f32(value, ((ka_cell *)element)->f32) ||
         KA_FAIL(error,
                 "%s would change in f32, the default type; name a type that holds it, such as "
                 "\"i64\" or \"f64\", or name \"f32\" to round it",
                 ka_describe_value(L, index).text);
}

static void push_cdata(lua_State *L, const char *ctype, uint64_t bits) {
  lua_getfield(L, LUA_REGISTRYINDEX, ctype);
  lua_call(L, 0, 1);
  memcpy((void *)lua_topointer(L, -1), &bits, sizeof bits);
}

static void push_struct(lua_State *L, const ka_dtype *dtype, const char *element) {
  lua_createtable(L, 0, dtype->field_count);
  for (const ka_field *field = dtype->fields; field < dtype->fields + dtype->field_count; field++) {
    ka_push_element(L, field->dtype, element + field->offset);
    lua_setfield(L, -2, field->name);
  }
}

void ka_push_element(lua_State *L, const ka_dtype *dtype, const void *element) {
  if (dtype->id == KA_STRUCT) {
    push_struct(L, dtype, element);
    return;
  }
  ka_number value = ka_number_load(dtype, element);
  if (dtype->id == KA_BOOL)
    lua_pushboolean(L, (int)value.whole);
  else if (value.kind == KA_I64 && (value.whole > KA_EXACT_LIMIT || value.whole < -KA_EXACT_LIMIT))
    push_cdata(L, INT64, value.natural);
  else if (value.kind == KA_U64 && value.natural > KA_EXACT_LIMIT)
    push_cdata(L, UINT64, value.natural);
  else
    lua_pushnumber(L, ka_number_to_double(value));
}

int64_t ka_check_length(lua_State *L, int index, const char *what) {
  int64_t length;
  if (!ka_to_integer(L, index, &length) || length < 0)
    ka_raise(L, "%s: %s is not a length; give whole numbers from 0 up, as in 5 or {2, 3}", what,
             ka_describe_value(L, index).text);
  return length;
}

size_t ka_check_list(lua_State *L, int index, const char *what) {
  int table = index < 0 ? index + lua_gettop(L) + 1 : index;
  size_t length = lua_objlen(L, table);
  // The keys of a long list follow its last item, unless it was built out of order.
  if (length > KA_MAX_DIMS)
    lua_pushinteger(L, (lua_Integer)length);
  else
    lua_pushnil(L);
  for (; lua_next(L, table); lua_pop(L, 1)) {
    int64_t key;
    if (ka_to_integer(L, -2, &key) && key >= 1 && (size_t)key <= length) continue;
    if (lua_type(L, -2) == LUA_TSTRING && strcmp(lua_tostring(L, -2), "n") == 0) continue;
    ka_raise(L, "%s: a list has the keys 1, 2, 3... with no gaps, but this table has the key %s",
             what, lua_isstring(L, -2) ? lua_tostring(L, -2) : luaL_typename(L, -2));
  }
  lua_rawgeti(L, table, 0);
  if (!lua_isnil(L, -1))
    ka_raise(L, "%s: a list counts from 1, but this table has the key 0", what);
  lua_pop(L, 1);
  return length;
}

int ka_check_shape(lua_State *L, int index, const char *what, int64_t shape[KA_MAX_DIMS]) {
  if (!lua_istable(L, index)) {
    shape[0] = ka_check_length(L, index, what);
    return 1;
  }
  size_t ndim = lua_objlen(L, index);
  if (ndim == 0) ka_check_list(L, index, what);
  if (ndim > KA_MAX_DIMS)
    ka_raise(L, "%s: %zu dimensions are too many; the limit is %d", what, ndim, KA_MAX_DIMS);
  for (int d = 0; d < (int)ndim; d++) {
    lua_rawgeti(L, index, d + 1);
    shape[d] = ka_check_length(L, -1, what);
    lua_pop(L, 1);
  }
  return (int)ndim;
}

void ka_push_shape(lua_State *L, int ndim, const int64_t *shape) {
  lua_createtable(L, ndim, 0);
  for (int d = 0; d < ndim; d++) {
    lua_pushnumber(L, (lua_Number)shape[d]);
    lua_rawseti(L, -2, d + 1);
  }
}

static void describe_array(const ka_array *array, char *text, size_t size) {
  const char *name = array->dtype->name;
  if (array->storage)
    snprintf(text, size, "%s %s array of shape %s",
             ka_dtype_is_float(array->dtype) || strchr("aeio", *name) ? "an" : "a", name,
             ka_shape_describe(array->ndim, array->shape).text);
  else
    snprintf(text, size, "a freed array");
}

ka_value_text ka_describe_value(lua_State *L, int index) {
  ka_value_text described;
  char *text = described.text;
  size_t size = sizeof described.text;
  const ka_array *array = ka_test_array(L, index);
  const ka_typed_number *typed = ka_test_typed_number(L, index);
  ka_number value;
  if (array)
    describe_array(array, text, size);
  else if (read_number(L, index, &value))
    ka_number_format(value, typed ? typed->dtype : &ka_dtypes[KA_F64], text, size);
  else if (lua_type(L, index) == LUA_TSTRING)
    snprintf(text, size, "the string \"%.60s\"", lua_tostring(L, index));
  else if (lua_isboolean(L, index))
    snprintf(text, size, "%s", lua_toboolean(L, index) ? "true" : "false");
  else if (lua_isnoneornil(L, index))
    snprintf(text, size, "nil");
  else
    snprintf(text, size, "a %s", luaL_typename(L, index));
  return described;
}

static int l_describe_value(lua_State *L) {
  lua_pushstring(L, ka_describe_value(L, 1).text);
  return 1;
}

static void keep_ctype(lua_State *L, const char *key, const char *ctype) {
  lua_getfield(L, -1, "typeof");
  lua_pushstring(L, ctype);
  lua_call(L, 1, 1);
  lua_setfield(L, LUA_REGISTRYINDEX, key);
}

// The C API cannot make or recognise 64-bit integers, so the FFI library is called on for that.
void ka_bind_value(lua_State *L) {
  lua_getglobal(L, "require");
  lua_pushliteral(L, LUA_FFILIBNAME);
  lua_call(L, 1, 1);
  keep_ctype(L, INT64, "int64_t");
  keep_ctype(L, UINT64, "uint64_t");
  lua_getfield(L, -1, "istype");
  lua_setfield(L, LUA_REGISTRYINDEX, ISTYPE);
  lua_pop(L, 1);
  lua_pushcfunction(L, l_describe_value);
  lua_setfield(L, -2, "describe_value");
}
