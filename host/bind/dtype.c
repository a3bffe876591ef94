// Types as Lua values: names, structs, and numbers that carry a type.
#include "bind/intern.h"
#include "bind/value.h"

#include <string.h>

#define STRUCT "kalua.Struct"
#define TYPED_NUMBER "kalua.TypedNumber"

// The string at `index`, or NULL for another value or one with a zero byte in it.
static const char *to_name(lua_State *L, int index) {
  if (lua_type(L, index) != LUA_TSTRING) return NULL;
  size_t length;
  const char *name = lua_tolstring(L, index, &length);
  return strlen(name) == length ? name : NULL;
}

const ka_dtype *ka_test_dtype(lua_State *L, int index) {
  const char *name = to_name(L, index);
  return name ? ka_dtype_find(name) : ka_to_interned(L, index, STRUCT);
}

const ka_dtype *ka_check_dtype(lua_State *L, int index, const char *operation) {
  const ka_dtype *dtype = ka_test_dtype(L, index);
  if (dtype) return dtype;
  ka_raise(L,
           "%s: %s is not a type; use \"bool\", \"i8\", \"i16\", \"i32\", \"i64\", \"u8\", "
           "\"u16\", \"u32\", \"u64\", \"f16\", \"f32\", \"f64\" or a ka.struct%s",
           operation, ka_describe_value(L, index).text,
           lua_type(L, index) == LUA_TNUMBER ? " (a shape is one list, as in {2, 3})" : "");
}

static void push_fields(lua_State *L, const ka_dtype *dtype) {
  lua_createtable(L, dtype->field_count, 0);
  for (int i = 0; i < dtype->field_count; i++) {
    lua_createtable(L, 0, 3);
    ka_set_string(L, "name", dtype->fields[i].name);
    ka_set_number(L, "offset", (double)dtype->fields[i].offset);
    ka_push_dtype(L, dtype->fields[i].dtype);
    lua_setfield(L, -2, "dtype");
    lua_rawseti(L, -2, i + 1);
  }
}

void ka_push_dtype(lua_State *L, const ka_dtype *dtype) {
  if (dtype->id != KA_STRUCT) {
    lua_pushstring(L, dtype->name);
  } else if (!ka_push_interned(L, dtype)) {
    lua_createtable(L, 0, 3);
    ka_set_string(L, "name", dtype->name);
    ka_set_number(L, "size", (double)dtype->size);
    push_fields(L, dtype);
    lua_setfield(L, -2, "fields");
    ka_intern_table(L, STRUCT, dtype);
  }
}

// Leaves the field's name on the stack, where it stays alive.
static ka_field check_field(lua_State *L, int list, int position) {
  lua_rawgeti(L, list, position);
  bool pair = lua_istable(L, -1) && lua_objlen(L, -1) == 2;
  if (pair) lua_rawgeti(L, -1, 1);
  if (!pair || !to_name(L, -1))
    ka_raise(L, "struct: field %d must be a name and a type, as in {\"x\", \"f32\"}", position);
  lua_rawgeti(L, -2, 2);
  ka_field field = {to_name(L, -2), ka_check_dtype(L, -1, "struct"), 0};
  lua_pop(L, 1);
  lua_remove(L, -2);
  return field;
}

static int l_struct(lua_State *L) {
  const char *name = to_name(L, 1);
  if (!name || !lua_istable(L, 2))
    ka_raise(L, "struct: give a name and a list of fields, as in "
                "ka.struct(\"point\", {{\"x\", \"f32\"}, {\"y\", \"f32\"}})");
  int count = (int)ka_check_list(L, 2, "struct");
  ka_field fields[KA_MAX_FIELDS];
  for (int i = 0; i < count && i < KA_MAX_FIELDS; i++) fields[i] = check_field(L, 2, i + 1);
  ka_error error;
  const ka_dtype *dtype = ka_dtype_struct(name, fields, count, &error);
  if (!dtype) ka_raise(L, "struct: %s", error.message);
  ka_push_dtype(L, dtype);
  return 1;
}

static int l_dtype_name(lua_State *L) {
  lua_pushstring(L, ka_check_dtype(L, 1, "tostring")->name);
  return 1;
}

// (dtype, operation?)
static int l_dtype_size(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)ka_check_dtype(L, 1, luaL_optstring(L, 2, "dtype"))->size);
  return 1;
}

// (dtype, operation?)
static int l_dtype_c_name(lua_State *L) {
  lua_pushstring(L, ka_check_dtype(L, 1, luaL_optstring(L, 2, "dtype"))->c_name);
  return 1;
}

const ka_typed_number *ka_test_typed_number(lua_State *L, int index) {
  return ka_test_userdata(L, index, TYPED_NUMBER);
}

// (dtype, value)
static int l_typed_number(lua_State *L) {
  ka_typed_number typed = {.dtype = ka_check_dtype(L, 1, "typed number")};
  luaL_argcheck(L, typed.dtype->id != KA_STRUCT, 1, "not a number type");
  ka_error error;
  if (!ka_to_element(L, 2, typed.dtype, typed.bytes, &error))
    ka_raise(L, "ka.%s: %s", typed.dtype->name, error.message);
  *(ka_typed_number *)lua_newuserdata(L, sizeof typed) = typed;
  luaL_setmetatable(L, TYPED_NUMBER);
  return 1;
}

// The type and value of a typed number; nothing for any other value.
static int l_typed_parts(lua_State *L) {
  const ka_typed_number *typed = ka_test_typed_number(L, 1);
  if (!typed) return 0;
  ka_push_dtype(L, typed->dtype);
  ka_push_element(L, typed->dtype, typed->bytes);
  return 2;
}

static int l_typed_tostring(lua_State *L) {
  const ka_typed_number *typed = luaL_checkudata(L, 1, TYPED_NUMBER);
  lua_pushfstring(L, "ka.%s(%s)", typed->dtype->name, ka_describe_value(L, 1).text);
  return 1;
}

static void new_printable_type(lua_State *L, const char *name, lua_CFunction tostring) {
  luaL_newmetatable(L, name);
  lua_pushcfunction(L, tostring);
  lua_setfield(L, -2, "__tostring");
  lua_pop(L, 1);
}

void ka_bind_dtype(lua_State *L) {
  new_printable_type(L, STRUCT, l_dtype_name);
  new_printable_type(L, TYPED_NUMBER, l_typed_tostring);
  static const luaL_Reg functions[] = {{"struct", l_struct},
                                       {"dtype_size", l_dtype_size},
                                       {"dtype_c_name", l_dtype_c_name},
                                       {"typed_number", l_typed_number},
                                       {"typed_parts", l_typed_parts},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
