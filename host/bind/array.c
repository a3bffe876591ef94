// The array type: making arrays, asking about them, and their life under the collector.
#include "bind/array.h"
#include "bind/device.h"
#include "bind/value.h"
#include "support/clock.h"

#include <luajit.h>

// An array is known by its first word, which is much quicker than comparing metatables. The same
// address is the metatable's key in the registry.
static const char tag;

typedef struct {
  const char *tag;
  ka_array array;
} box;

ka_array *ka_test_array(lua_State *L, int index) {
  box *found = lua_touserdata(L, index);
  return found && lua_objlen(L, index) == sizeof *found && found->tag == &tag ? &found->array
                                                                              : NULL;
}

ka_array *ka_check_array(lua_State *L, int index, const char *operation) {
  ka_array *array = ka_test_array(L, index);
  if (!array)
    ka_raise(L, "%s: expected an array, got %s", operation, ka_describe_value(L, index).text);
  if (!array->storage) ka_raise(L, "%s: the array has been freed", operation);
  return array;
}

ka_array *ka_push_freed_array(lua_State *L) {
  box *made = lua_newuserdata(L, sizeof *made);
  made->tag = &tag;
  made->array.storage = NULL;
  made->array.dtype = &ka_dtypes[KA_F32];
  lua_pushlightuserdata(L, (void *)&tag);
  lua_rawget(L, LUA_REGISTRYINDEX);
  lua_setmetatable(L, -2);
  return &made->array;
}

// The storage is held meanwhile, as a finaliser may free the array that the view came from.
ka_array *ka_push_view(lua_State *L, const ka_array *view) {
  ka_array held;
  ka_array_share(&held, view);
  ka_array *array = ka_push_freed_array(L);
  *array = held;
  return array;
}

static void collect(lua_State *L, ka_device *device) {
  bool running = lua_gc(L, LUA_GCISRUNNING, 0);
  double start = ka_read_clock(CLOCK_THREAD_CPUTIME_ID); // which a busy machine does not stretch
  lua_gc(L, LUA_GCCOLLECT, 0);
  if (!running) lua_gc(L, LUA_GCSTOP, 0);
  ka_storage_collected(device, ka_read_clock(CLOCK_THREAD_CPUTIME_ID) - start);
}

// The collector does not count as running inside a finaliser.
void ka_collect_arrays(lua_State *L, ka_device *device) {
  if (lua_gc(L, LUA_GCISRUNNING, 0)) collect(L, device);
}

// Compiled Lua keeps the closures that it was recorded with, and so their arrays. This raises
// inside a finaliser.
static int drop_traces(lua_State *L) {
  luaJIT_setmode(L, 0, LUAJIT_MODE_FLUSH);
  return 0;
}

ka_array *ka_push_new_array(lua_State *L, ka_device *device, const ka_dtype *dtype, int ndim,
                            const int64_t *shape, const char *operation) {
  ka_error error;
  size_t bytes;
  if (!ka_array_measure(device, dtype, ndim, shape, &bytes, &error))
    ka_raise(L, "%s: %s", operation, error.message);
  if (ka_storage_wants_collection(device, bytes, 1)) ka_collect_arrays(L, device);
  ka_array *array = ka_push_freed_array(L);
  if (ka_array_new(array, device, dtype, ndim, shape, &error)) return array;
  if (lua_cpcall(L, drop_traces, NULL) != 0) lua_pop(L, 1);
  collect(L, device);
  if (!ka_array_new(array, device, dtype, ndim, shape, &error))
    ka_raise(L, "%s: %s", operation, error.message);
  return array;
}

static const ka_dtype *optional_dtype(lua_State *L, int index, const ka_dtype *otherwise,
                                      const char *operation) {
  return lua_isnoneornil(L, index) ? otherwise : ka_check_dtype(L, index, operation);
}

// From a shape in the first argument.
static ka_array *push_shaped(lua_State *L, const ka_dtype *dtype, const char *operation) {
  int64_t shape[KA_MAX_DIMS];
  int ndim = ka_check_shape(L, 1, operation, shape);
  return ka_push_new_array(L, ka_check_current_device(L, operation), dtype, ndim, shape, operation);
}

// From an array in the first argument, and perhaps another type in the second.
static ka_array *push_alike(lua_State *L, const char *operation) {
  const ka_array *model = ka_check_array(L, 1, operation);
  const ka_dtype *dtype = optional_dtype(L, 2, model->dtype, operation);
  return ka_push_new_array(L, model->storage->device, dtype, model->ndim, model->shape, operation);
}

static int fill_new(lua_State *L, const ka_array *array, const char *element,
                    const char *operation) {
  ka_error error;
  if (!ka_array_fill(array, element, &error)) ka_raise(L, "%s: %s", operation, error.message);
  return 1;
}

static int zero_new(lua_State *L, const ka_array *array, const char *operation) {
  static const char zero[KA_MAX_ELEMENT];
  return array->storage->zeroed ? 1 : fill_new(L, array, zero, operation);
}

static int l_empty(lua_State *L) {
  push_shaped(L, optional_dtype(L, 2, &ka_dtypes[KA_F32], "empty"), "empty");
  return 1;
}

static int l_zeros(lua_State *L) {
  const ka_dtype *dtype = optional_dtype(L, 2, &ka_dtypes[KA_F32], "zeros");
  return zero_new(L, push_shaped(L, dtype, "zeros"), "zeros");
}

// (shape, value, dtype?, operation?)
static int l_full(lua_State *L) {
  const char *operation = luaL_optstring(L, 4, "full");
  const ka_dtype *named = optional_dtype(L, 3, NULL, operation);
  const ka_dtype *dtype = named ? named : ka_default_dtype(L, 2);
  char element[KA_MAX_ELEMENT];
  ka_error error;
  if (!(named ? ka_to_element : ka_to_default_element)(L, 2, dtype, element, &error))
    ka_raise(L, "%s: %s", operation, error.message);
  return fill_new(L, push_shaped(L, dtype, operation), element, operation);
}

static int l_empty_like(lua_State *L) {
  push_alike(L, "empty_like");
  return 1;
}

static int l_zeros_like(lua_State *L) {
  return zero_new(L, push_alike(L, "zeros_like"), "zeros_like");
}

static int l_free(lua_State *L) {
  ka_array *array = ka_test_array(L, 1);
  ka_array_free(array ? array : ka_check_array(L, 1, "free"));
  return 0;
}

static int l_is_array(lua_State *L) {
  lua_pushboolean(L, ka_test_array(L, 1) != NULL);
  return 1;
}

static int l_is_freed(lua_State *L) {
  const ka_array *array = ka_test_array(L, 1);
  lua_pushboolean(L, array && !array->storage);
  return 1;
}

// (array, operation?) gives dtype, size, ndim, contiguous and device, and makes no garbage.
static int l_describe(lua_State *L) {
  const ka_array *array = ka_check_array(L, 1, luaL_optstring(L, 2, "describe"));
  const ka_device *device = array->storage->device;
  ka_push_dtype(L, array->dtype);
  lua_pushnumber(L, (lua_Number)array->size);
  lua_pushinteger(L, array->ndim);
  lua_pushboolean(L, array->contiguous);
  ka_push_device(L, device);
  return 5;
}

// (array, axis from 1) gives its length and its stride in elements.
static int l_dim(lua_State *L) {
  const ka_array *array = ka_check_array(L, 1, "dim");
  lua_Integer axis = luaL_checkinteger(L, 2);
  luaL_argcheck(L, axis >= 1 && axis <= array->ndim, 2, "no such axis");
  lua_pushnumber(L, (lua_Number)array->shape[axis - 1]);
  lua_pushnumber(L, (lua_Number)array->strides[axis - 1]);
  return 2;
}

// False for arrays with no element in common, else "same" or "partial".
static int l_overlap(lua_State *L) {
  ka_overlap overlap =
      ka_array_overlap(ka_check_array(L, 1, "overlap"), ka_check_array(L, 2, "overlap"));
  if (overlap == KA_DISJOINT)
    lua_pushboolean(L, false);
  else
    lua_pushstring(L, overlap == KA_SAME ? "same" : "partial");
  return 1;
}

static int l_len(lua_State *L) {
  const ka_array *array = ka_check_array(L, 1, "#");
  if (array->ndim == 0) ka_raise(L, "#: an array of no dimensions has no length; use a.size");
  lua_pushnumber(L, (lua_Number)array->shape[0]);
  return 1;
}

// __index looks a name up in the methods, and then in a table of these.
typedef enum { SHAPE, STRIDES, DTYPE, NDIM, SIZE, DEVICE, IS_CONTIGUOUS, PROPERTIES } property;

static const char *const property_names[PROPERTIES] = {"shape", "strides", "dtype",        "ndim",
                                                       "size",  "device",  "is_contiguous"};

static void push_property(lua_State *L, property which) {
  const ka_array *array = ka_check_array(L, 1, property_names[which]);
  switch (which) {
  case SHAPE: ka_push_shape(L, array->ndim, array->shape); break;
  case STRIDES: ka_push_shape(L, array->ndim, array->strides); break;
  case DTYPE: ka_push_dtype(L, array->dtype); break;
  case NDIM: lua_pushinteger(L, array->ndim); break;
  case SIZE: lua_pushnumber(L, (lua_Number)array->size); break;
  case DEVICE: ka_push_device(L, array->storage->device); break;
  default: lua_pushboolean(L, array->contiguous);
  }
}

static int l_index(lua_State *L) {
  if (lua_type(L, 2) != LUA_TSTRING) return ka_index_array(L);
  lua_pushvalue(L, 2);
  lua_rawget(L, lua_upvalueindex(1));
  if (!lua_isnil(L, -1)) return 1;
  lua_pushvalue(L, 2);
  lua_rawget(L, lua_upvalueindex(2));
  if (!lua_isnil(L, -1)) push_property(L, (property)lua_tointeger(L, -1));
  return 1;
}

// With the methods on top of the stack.
static void push_metatable(lua_State *L) {
  static const luaL_Reg metamethods[] = {
      {"__gc", l_free}, {"__len", l_len}, {"__newindex", ka_assign_to_index}, {NULL, NULL}};
  lua_newtable(L);
  luaL_setfuncs(L, metamethods, 0);
  lua_pushvalue(L, -2);
  lua_createtable(L, 0, PROPERTIES);
  for (int which = 0; which < PROPERTIES; which++) {
    lua_pushinteger(L, which);
    lua_setfield(L, -2, property_names[which]);
  }
  lua_pushcclosure(L, l_index, 2);
  lua_setfield(L, -2, "__index");
  lua_pushlightuserdata(L, (void *)&tag);
  lua_pushvalue(L, -2);
  lua_rawset(L, LUA_REGISTRYINDEX);
}

void ka_bind_array(lua_State *L) {
  static const luaL_Reg functions[] = {{"empty", l_empty},
                                       {"zeros", l_zeros},
                                       {"full", l_full},
                                       {"empty_like", l_empty_like},
                                       {"zeros_like", l_zeros_like},
                                       {"free", l_free},
                                       {"is_array", l_is_array},
                                       {"is_freed", l_is_freed},
                                       {"describe", l_describe},
                                       {"dim", l_dim},
                                       {"overlap", l_overlap},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  lua_newtable(L);
  push_metatable(L);
  lua_setfield(L, -3, "array_metatable");
  lua_setfield(L, -2, "Array");
  ka_bind_value(L);
  ka_bind_dtype(L);
  ka_bind_array_element(L);
  ka_bind_array_memory(L);
  ka_bind_array_table(L);
  ka_bind_array_view(L);
}
