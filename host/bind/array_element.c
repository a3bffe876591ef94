// Reading and writing one element, or one row, by its indices.
#include "bind/array.h"
#include "bind/value.h"

#include <inttypes.h>

int64_t ka_check_index(lua_State *L, int index, const ka_array *array, int axis,
                       const char *operation) {
  int64_t given, length = array->shape[axis];
  if (!ka_to_integer(L, index, &given))
    ka_raise(L, "%s: an index is a whole number, not %s", operation,
             ka_describe_value(L, index).text);
  if (given >= 1 && given <= length) return given - 1;
  if (given <= -1 && given >= -length) return given + length;
  ka_raise(L, "%s: index %" PRId64 " is out of range for axis %d, of length %" PRId64 "%s",
           operation, given, axis + 1, length, given == 0 ? " (indices count from 1)" : "");
}

// Sets `element` to the view that the arguments from `first` to `last` name.
static void locate(lua_State *L, const ka_array *array, int first, int last, ka_array *element,
                   const char *operation) {
  if (last - first + 1 != array->ndim)
    ka_raise(L, "%s: %s takes %d %s, not %d", operation, ka_describe_value(L, 1).text, array->ndim,
             array->ndim == 1 ? "index" : "indices", last - first + 1);
  element->storage = array->storage;
  element->dtype = array->dtype;
  element->ndim = 0;
  element->contiguous = true;
  element->size = 1;
  element->offset = array->offset;
  for (int d = 0; d < array->ndim; d++)
    element->offset += ka_check_index(L, first + d, array, d, operation) * array->strides[d];
}

static int get(lua_State *L, const ka_array *array, int last, const char *operation) {
  ka_array element;
  locate(L, array, 2, last, &element, operation);
  char bytes[KA_MAX_ELEMENT];
  ka_error error;
  if (!ka_array_read(&element, bytes, &error)) ka_raise(L, "%s", error.message);
  ka_push_element(L, element.dtype, bytes);
  return 1;
}

static int set(lua_State *L, const ka_array *array, int value, int first, int last,
               const char *operation) {
  char bytes[KA_MAX_ELEMENT];
  ka_check_element(L, value, array->dtype, bytes, operation);
  if (!array->storage) ka_check_array(L, 1, operation); // a finaliser ran meanwhile
  ka_array element;
  locate(L, array, first, last, &element, operation);
  ka_error error;
  if (!ka_array_write(&element, bytes, &error)) ka_raise(L, "%s: %s", operation, error.message);
  return 0;
}

static int l_get(lua_State *L) {
  return get(L, ka_check_array(L, 1, "get"), lua_gettop(L), "get");
}

static int l_set(lua_State *L) {
  if (lua_gettop(L) < 2) lua_settop(L, 2);
  return set(L, ka_check_array(L, 1, "set"), 2, 3, lua_gettop(L), "set");
}

static void push_row(lua_State *L, const ka_array *array, const char *operation) {
  ka_array row = *array;
  ka_array_pick(&row, 0, ka_check_index(L, 2, array, 0, operation));
  ka_push_view(L, &row);
}

int ka_index_array(lua_State *L) {
  const ka_array *array = ka_check_array(L, 1, "a[i]");
  if (array->ndim <= 1) return get(L, array, 2, "a[i]");
  push_row(L, array, "a[i]");
  return 1;
}

// Whether the value is several elements rather than one.
static bool is_many(lua_State *L, int index, const ka_dtype *dtype) {
  if (!lua_istable(L, index)) return ka_test_array(L, index) != NULL;
  return dtype->id != KA_STRUCT || lua_objlen(L, index) > 0;
}

int ka_assign_to_index(lua_State *L) {
  static const char operation[] = "a[i] = v";
  const ka_array *array = ka_check_array(L, 1, operation);
  if (lua_type(L, 2) == LUA_TSTRING)
    ka_raise(L, "cannot set '%.80s' on an array; only a[i] = v assigns", lua_tostring(L, 2));
  if (array->ndim <= 1) return set(L, array, 3, 2, 2, operation);
  push_row(L, array, operation);
  lua_getfield(L, -1, is_many(L, 3, array->dtype) ? "assign" : "fill");
  lua_pushvalue(L, -2);
  lua_pushvalue(L, 3);
  lua_call(L, 2, 0);
  ka_array_free(ka_test_array(L, -1));
  return 0;
}

void ka_bind_array_element(lua_State *L) {
  static const luaL_Reg functions[] = {{"get", l_get}, {"set", l_set}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
