// An array's elements as memory: bytes, host pointers, and copies that need no kernel.
#include "bind/array.h"
#include "bind/device.h"
#include "bind/long_string.h"
#include "bind/value.h"
#include "support/bools.h"

#define MAPPING "kalua.Mapping"

// LuaJIT's longest string.
#define LONGEST_STRING 0x7ffffeffU

ka_mapping *ka_push_mapping(lua_State *L, int index, int access, const char *operation) {
  if (index < 0) index += lua_gettop(L) + 1;
  ka_check_array(L, index, operation);
  ka_mapping *mapping = lua_newuserdata(L, sizeof *mapping);
  ka_error error;
  if (!ka_array_map(ka_check_array(L, index, operation), access, mapping, &error))
    ka_raise(L, "%s", error.message);
  luaL_setmetatable(L, MAPPING);
  return mapping;
}

void ka_close_mapping(lua_State *L, ka_mapping *mapping, const char *operation) {
  ka_error error;
  if (!ka_array_unmap(mapping, &error)) ka_raise(L, "%s: %s", operation, error.message);
}

static int l_drop_mapping(lua_State *L) {
  ka_mapping *mapping = luaL_checkudata(L, 1, MAPPING);
  mapping->access = 0;
  ka_close_mapping(L, mapping, "host");
  return 0;
}

// (array, "read" or "write" if only that) gives a mapping for core.unmap_host, and the address of
// its elements.
static int l_map(lua_State *L) {
  static const char *const names[] = {"read", "write", "both", NULL};
  static const int accesses[] = {KA_READ, KA_WRITE, KA_READ | KA_WRITE};
  const int access = accesses[luaL_checkoption(L, 2, "both", names)];
  const ka_mapping *mapping = ka_push_mapping(L, 1, access, "host");
  lua_pushlightuserdata(L, mapping->data);
  return 2;
}

static int l_unmap(lua_State *L) {
  ka_close_mapping(L, luaL_checkudata(L, 1, MAPPING), "host");
  return 0;
}

static int push_mapped_bytes(lua_State *L) {
  const ka_mapping *mapping = lua_touserdata(L, 1);
  ka_push_long_string(L, mapping->data, ka_array_bytes(&mapping->array));
  return 1;
}

// Calls push_mapped_bytes, its upvalue, protected: that costs less than a mapping with a finaliser.
static int l_bytes(lua_State *L) {
  const ka_array *array = ka_check_array(L, 1, "bytes");
  const size_t bytes = ka_array_bytes(array);
  if (bytes > LONGEST_STRING)
    ka_raise(L, "bytes: %zu bytes do not fit a Lua string, which holds %u; use slices or a:host",
             bytes, LONGEST_STRING);
  ka_mapping mapping;
  ka_error error;
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_pushlightuserdata(L, &mapping);
  if (!ka_array_map(array, KA_READ, &mapping, &error)) ka_raise(L, "%s", error.message);
  const int status = lua_pcall(L, 1, 1, 0);
  ka_close_mapping(L, &mapping, "bytes");
  return status == 0 ? 1 : lua_error(L);
}

static void write_bools(lua_State *L, const ka_dtype *dtype, const char *bytes, size_t count) {
  ka_mapping *mapping = ka_push_mapping(L, -1, KA_WRITE, "from_bytes");
  ka_settle_bools(dtype, mapping->data, bytes, count);
  ka_close_mapping(L, mapping, "from_bytes");
  lua_pop(L, 1);
}

static int l_from_bytes(lua_State *L) {
  static const char operation[] = "from_bytes";
  if (lua_type(L, 1) != LUA_TSTRING)
    ka_raise(L, "from_bytes: expected a string, got %s", ka_describe_value(L, 1).text);
  size_t length, needed;
  const char *bytes = lua_tolstring(L, 1, &length);
  const ka_dtype *dtype = ka_check_dtype(L, 2, operation);
  int64_t shape[KA_MAX_DIMS] = {(int64_t)(length / dtype->size)};
  if (lua_isnoneornil(L, 3) && length % dtype->size != 0)
    ka_raise(L, "from_bytes: %zu bytes are not a whole number of %s, which takes %zu each", length,
             dtype->name, dtype->size);
  int ndim = lua_isnoneornil(L, 3) ? 1 : ka_check_shape(L, 3, operation, shape);
  ka_device *device = ka_check_current_device(L, operation);
  ka_error error;
  if (!ka_array_measure(device, dtype, ndim, shape, &needed, &error))
    ka_raise(L, "from_bytes: %s", error.message);
  if (needed != length)
    ka_raise(L, "from_bytes: shape %s of %s takes %zu bytes, but the string has %zu",
             ka_shape_describe(ndim, shape).text, dtype->name, needed, length);

  const ka_array *array = ka_push_new_array(L, device, dtype, ndim, shape, operation);
  if (ka_dtype_holds(dtype, KA_BOOL))
    write_bools(L, dtype, bytes, length / dtype->size);
  else if (!ka_array_write(array, bytes, &error))
    ka_raise(L, "from_bytes: %s", error.message);
  return 1;
}

static int l_to(lua_State *L) {
  const ka_array *source = ka_check_array(L, 1, "to");
  ka_device *device = ka_check_device(L, 2, "to");
  const ka_array *copy =
      ka_push_new_array(L, device, source->dtype, source->ndim, source->shape, "to");
  ka_mapping *mapping = ka_push_mapping(L, 1, KA_READ, "to");
  ka_error error;
  if (!ka_array_write(copy, mapping->data, &error)) ka_raise(L, "to: %s", error.message);
  ka_close_mapping(L, mapping, "to");
  lua_pop(L, 1);
  return 1;
}

// (contiguous array, value, operation?)
static int l_fill(lua_State *L) {
  const char *operation = luaL_optstring(L, 3, "fill");
  char element[KA_MAX_ELEMENT];
  ka_check_element(L, 2, ka_check_array(L, 1, operation)->dtype, element, operation);
  const ka_array *array = ka_check_array(L, 1, operation);
  luaL_argcheck(L, array->contiguous, 1, "not contiguous");
  ka_error error;
  if (!ka_array_fill(array, element, &error)) ka_raise(L, "%s: %s", operation, error.message);
  return 0;
}

// (destination, source) copies if that needs no kernel, and says whether it did.
static int l_copy(lua_State *L) {
  const ka_array *to = ka_check_array(L, 1, "copy"), *from = ka_check_array(L, 2, "copy");
  luaL_argcheck(L, to->storage->device == from->storage->device, 2, "on another device");
  const bool is_plain = ka_array_can_copy(to, from);
  ka_error error;
  if (is_plain && !ka_array_copy(to, from, &error)) ka_raise(L, "copy: %s", error.message);
  lua_pushboolean(L, is_plain);
  return 1;
}

void ka_bind_array_memory(lua_State *L) {
  luaL_newmetatable(L, MAPPING);
  lua_pushcfunction(L, l_drop_mapping);
  lua_setfield(L, -2, "__gc");
  lua_pop(L, 1);
  static const luaL_Reg functions[] = {
      {"map_host", l_map}, {"unmap_host", l_unmap}, {"from_bytes", l_from_bytes},
      {"to", l_to},        {"fill", l_fill},        {"copy", l_copy},
      {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  lua_pushcfunction(L, push_mapped_bytes);
  lua_pushcclosure(L, l_bytes, 1);
  lua_setfield(L, -2, "bytes");
}
