// Views: slices, other shapes, other orders of the axes, and the fields of structs.
#include "bind/array.h"
#include "bind/value.h"

#include <inttypes.h>

// A range as the user wrote it, and which of its parts are there.
enum { FIRST, LAST, STEP, PARTS };
typedef struct {
  int64_t parts[PARTS];
  bool has[PARTS];
} range;

static range check_range(lua_State *L, int index) {
  range read = {0};
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    int64_t key;
    if (!ka_to_integer(L, -2, &key) || key < 1 || key > PARTS)
      ka_raise(L, "slice: a range is {first, last, step}, with no other keys");
    if (!ka_to_integer(L, -1, &read.parts[key - 1]))
      ka_raise(L, "slice: {first, last, step} are whole numbers, not %s",
               ka_describe_value(L, -1).text);
    read.has[key - 1] = true;
  }
  return read;
}

static int64_t part_or(const range *given, int part, int64_t otherwise) {
  return given->has[part] ? given->parts[part] : otherwise;
}

// Applies the range at `index`, which the user wrote for `axis`, to dimension `d` of the view.
static void narrow(lua_State *L, int index, int axis, ka_array *view, int d) {
  const range given = check_range(L, index);
  int64_t length = view->shape[d], step = part_or(&given, STEP, 1);
  if (step == 0) ka_raise(L, "slice: the step for axis %d is 0", axis + 1);
  int64_t given_first = part_or(&given, FIRST, step > 0 ? 1 : length);
  int64_t given_last = part_or(&given, LAST, step > 0 ? length : 1);
  int64_t first = given_first < 0 ? given_first + length + 1 : given_first;
  int64_t last = given_last < 0 ? given_last + length + 1 : given_last;
  // An empty range may stand just outside, as {1, 0} and {n + 1, n} do.
  bool empty = step > 0 ? last < first : last > first;
  int64_t least = empty ? 0 : 1, most = empty ? length + 1 : length;
  if (first < least || first > most || last < least || last > most)
    ka_raise(
        L, "slice: {%" PRId64 ", %" PRId64 "} is out of range for axis %d, of length %" PRId64 "%s",
        given_first, given_last, axis + 1, length,
        given_first == 0 ? " (indices count from 1)" : "");
  view->shape[d] = empty ? 0 : (last - first) / step + 1;
  if (!empty) view->offset += (first - 1) * view->strides[d];
  if (view->shape[d] > 1) view->strides[d] *= step;
}

static int l_slice(lua_State *L) {
  const ka_array *array = ka_check_array(L, 1, "slice");
  int count = lua_gettop(L) - 1;
  if (count > array->ndim)
    ka_raise(L,
             "slice: %s has too few dimensions for %d slices; a range is one list, {first, last}",
             ka_describe_value(L, 1).text, count);
  ka_array view = *array;
  for (int axis = 0, d = 0; axis < count; axis++) {
    if (lua_istable(L, axis + 2))
      narrow(L, axis + 2, axis, &view, d++);
    else
      ka_array_pick(&view, d, ka_check_index(L, axis + 2, array, axis, "slice"));
  }
  ka_array_refresh(&view);
  ka_push_view(L, &view);
  return 1;
}

// Like ka_check_shape, but one length may be -1. Its axis is stored in `open`, and it counts as 1.
static int check_open_shape(lua_State *L, int index, int64_t shape[KA_MAX_DIMS], int *open) {
  bool list = lua_istable(L, index);
  int ndim = list ? (int)lua_objlen(L, index) : 1;
  if (ndim == 0 || ndim > KA_MAX_DIMS) return ka_check_shape(L, index, "reshape", shape);
  for (int d = 0; d < ndim; d++) {
    if (list)
      lua_rawgeti(L, index, d + 1);
    else
      lua_pushvalue(L, index);
    if (*open < 0 && ka_to_integer(L, -1, &shape[d]) && shape[d] == -1) *open = d;
    shape[d] = *open == d ? 1 : ka_check_length(L, -1, "reshape");
    lua_pop(L, 1);
  }
  return ndim;
}

static int l_reshape(lua_State *L) {
  ka_array view = *ka_check_array(L, 1, "reshape");
  if (lua_gettop(L) > 2) ka_raise(L, "reshape: a shape is one list, as in {2, 3}");
  int64_t shape[KA_MAX_DIMS], size;
  int open = -1, ndim = check_open_shape(L, 2, shape, &open);
  bool counted = ka_shape_count(ndim, shape, view.dtype->size, &size);
  if (open >= 0) {
    bool divides = counted && size > 0 && view.size % size == 0;
    shape[open] = divides ? view.size / size : -1;
    size = divides ? view.size : -1;
  }
  if (!counted || size != view.size)
    ka_raise(L, "reshape: shape %s cannot hold the %" PRId64 " elements of %s",
             ka_shape_describe(ndim, shape).text, view.size, ka_describe_value(L, 1).text);
  if (!ka_array_reshape(&view, ndim, shape))
    ka_raise(L,
             "reshape: this view of shape %s is not contiguous, and cannot take shape %s while "
             "sharing its memory; reshape a copy, a:contiguous()",
             ka_shape_describe(view.ndim, view.shape).text, ka_shape_describe(ndim, shape).text);
  ka_push_view(L, &view);
  return 1;
}

// Reads the list at `index` as each axis once, from 0.
static bool to_permutation(lua_State *L, int index, int ndim, int axes[KA_MAX_DIMS]) {
  if (!lua_istable(L, index) || lua_objlen(L, index) != (size_t)ndim) return false;
  bool seen[KA_MAX_DIMS] = {false};
  for (int d = 0; d < ndim; d++) {
    int64_t axis = 0;
    lua_rawgeti(L, index, d + 1);
    ka_to_integer(L, -1, &axis);
    lua_pop(L, 1);
    if (axis < 0) axis += ndim + 1;
    if (axis < 1 || axis > ndim || seen[axis - 1]) return false;
    axes[d] = (int)axis - 1;
    seen[axes[d]] = true;
  }
  return true;
}

static int l_transpose(lua_State *L) {
  const ka_array *array = ka_check_array(L, 1, "transpose");
  int axes[KA_MAX_DIMS];
  if (lua_isnoneornil(L, 2))
    for (int d = 0; d < array->ndim; d++) axes[d] = array->ndim - 1 - d;
  else if (!to_permutation(L, 2, array->ndim, axes))
    ka_raise(L, "transpose: the axes of %s must be a list of the numbers 1 to %d, each once",
             ka_describe_value(L, 1).text, array->ndim);
  ka_array view = *array;
  for (int d = 0; d < array->ndim; d++) {
    view.shape[d] = array->shape[axes[d]];
    view.strides[d] = array->strides[axes[d]];
  }
  ka_array_refresh(&view);
  ka_push_view(L, &view);
  return 1;
}

static const ka_field *check_field(lua_State *L, int index, const ka_dtype *dtype) {
  if (dtype->id != KA_STRUCT)
    ka_raise(L, "field: %s has no fields; only a ka.struct does", dtype->name);
  if (lua_type(L, index) != LUA_TSTRING)
    ka_raise(L, "field: expected a field's name, got %s", ka_describe_value(L, index).text);
  const char *name = lua_tostring(L, index);
  const ka_field *field = ka_dtype_field(dtype, name);
  if (field) return field;
  for (int i = 0; i < dtype->field_count; i++)
    lua_pushfstring(L, i ? ", %s" : "%s", dtype->fields[i].name);
  lua_concat(L, dtype->field_count);
  ka_raise(L, "field: %s has no field '%.80s'; it has %s", dtype->name, name, lua_tostring(L, -1));
}

// (array, name, ...): each further name goes into a nested struct.
static int l_field(lua_State *L) {
  ka_array view = *ka_check_array(L, 1, "field");
  const ka_dtype *whole = view.dtype;
  size_t offset = 0;
  for (int index = 2; index == 2 || index <= lua_gettop(L); index++) {
    const ka_field *field = check_field(L, index, view.dtype);
    view.dtype = field->dtype;
    offset += field->offset;
  }
  // Strides count elements. A number's alignment makes them whole, but a struct's may not.
  size_t size = view.dtype->size;
  if (whole->size % size != 0 || offset % size != 0)
    ka_raise(L,
             "field: the %s in each %s is not a whole number of %s apart; name one of its own "
             "fields too, as in a:field(\"%s\", \"%s\")",
             view.dtype->name, whole->name, view.dtype->name, lua_tostring(L, 2),
             view.dtype->fields[0].name);
  int64_t scale = (int64_t)(whole->size / size);
  view.offset = view.offset * scale + (int64_t)(offset / size);
  for (int d = 0; d < view.ndim; d++) view.strides[d] *= scale;
  ka_array_refresh(&view);
  ka_push_view(L, &view);
  return 1;
}

void ka_bind_array_view(lua_State *L) {
  static const luaL_Reg functions[] = {{"slice", l_slice},
                                       {"reshape", l_reshape},
                                       {"transpose", l_transpose},
                                       {"field", l_field},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
