// What the library's Lua files need to know of their operands: types, broadcasting and overlap.
#include "runtime/broadcast.h"
#include "bind/array.h"
#include "bind/device.h"
#include "bind/value.h"

// The array at `index`, or NULL for any other value. A freed array is an error.
static const ka_array *test_live_array(lua_State *L, int index, const char *operation) {
  const ka_array *array = ka_test_array(L, index);
  return !array || array->storage ? array : ka_check_array(L, index, operation);
}

// The type of a boolean or a typed number; NULL for any other value.
static const ka_dtype *scalar_type(lua_State *L, int index) {
  if (lua_isboolean(L, index)) return &ka_dtypes[KA_BOOL];
  const ka_typed_number *number = ka_test_typed_number(L, index);
  return number ? number->dtype : NULL;
}

// (operation, value): its type and whether it is an array. Nothing for a value with no type of its
// own, such as a Lua number. A freed array is an error.
static int l_type_of(lua_State *L) {
  const ka_array *array = test_live_array(L, 2, luaL_checkstring(L, 1));
  const ka_dtype *dtype = array ? array->dtype : scalar_type(L, 2);
  if (!dtype) return 0;
  ka_push_dtype(L, dtype);
  lua_pushboolean(L, array != NULL);
  return 2;
}

static void check_same_device(lua_State *L, const char *operation, const ka_array *a,
                              const ka_array *b) {
  const ka_device *first = a->storage->device, *second = b->storage->device;
  if (first == second) return;
  ka_raise(
      L, "%s: the arrays are on different devices, %d (%s) and %d (%s); move one with :to(device)",
      operation, first->position + 1, first->name, second->position + 1, second->name);
}

// (operation, array, array)
static int l_check_same_device(lua_State *L) {
  const char *operation = luaL_checkstring(L, 1);
  const ka_array *a = ka_check_array(L, 2, operation);
  check_same_device(L, operation, a, ka_check_array(L, 3, operation));
  return 0;
}

// (out, arrays...): whether `out` is contiguous and shares no element with the others.
static int l_writable_apart(lua_State *L) {
  const ka_array *out = ka_check_array(L, 1, "out");
  bool apart = out->contiguous;
  for (int index = 2; apart && index <= lua_gettop(L); index++)
    apart = ka_array_overlap(out, ka_check_array(L, index, "out")) == KA_DISJOINT;
  lua_pushboolean(L, apart);
  return 1;
}

// (operation, array or nil, shape, dtype): a new array on that array's device, or the current one.
static int l_empty_beside(lua_State *L) {
  const char *operation = luaL_checkstring(L, 1);
  int64_t shape[KA_MAX_DIMS];
  const int ndim = ka_check_shape(L, 3, operation, shape);
  const ka_dtype *dtype = ka_check_dtype(L, 4, operation);
  ka_device *device = lua_isnil(L, 2) ? ka_check_current_device(L, operation)
                                      : ka_check_array(L, 2, operation)->storage->device;
  ka_push_new_array(L, device, dtype, ndim, shape, operation);
  return 1;
}

// The arrays among a call's operands, after a place for the one that is written.
typedef struct {
  const char *operation;
  int count; // of arrays, the written one included
  const ka_array *arrays[KA_MAX_OPERANDS + 1];
  int positions[KA_MAX_OPERANDS + 1]; // among the operands, from 1
} operand_list;

static void collect_arrays(lua_State *L, operand_list *list, int first) {
  const int top = lua_gettop(L);
  list->operation = luaL_checkstring(L, 1);
  list->count = 1;
  list->positions[0] = 0;
  luaL_argcheck(L, top - first < KA_MAX_OPERANDS, top, "too many operands");
  for (int index = first; index <= top; index++) {
    const ka_array *array = test_live_array(L, index, list->operation);
    if (!array) continue;
    list->positions[list->count] = index - first + 1;
    list->arrays[list->count++] = array;
    check_same_device(L, list->operation, list->arrays[1], array);
  }
}

static ka_broadcast_shape common_shape(lua_State *L, const operand_list *list) {
  if (list->count == 1) ka_raise(L, "%s: at least one operand must be an array", list->operation);
  ka_broadcast_shape shape = {0};
  for (int k = 1; k < list->count; k++) {
    const ka_array *array = list->arrays[k];
    if (ka_broadcast_include(&shape, array)) continue;
    ka_raise(L,
             "%s: shapes %s and %s do not broadcast; counting from the last axis, "
             "lengths must be equal or 1",
             list->operation, ka_shape_describe(shape.ndim, shape.extents).text,
             ka_shape_describe(array->ndim, array->shape).text);
  }
  return shape;
}

// (operation, operands...): the shape that they broadcast to, whether every array is contiguous
// and has all its elements, and the first array.
static int l_broadcast_shape(lua_State *L) {
  operand_list list;
  collect_arrays(L, &list, 2);
  const ka_broadcast_shape shape = common_shape(L, &list);
  bool flat = true;
  for (int k = 1; k < list.count; k++)
    for (int axis = 0; axis < shape.ndim; axis++)
      flat &= list.arrays[k]->contiguous &&
              (shape.extents[axis] == 1 || ka_broadcast_stride(list.arrays[k], shape.ndim, axis));
  ka_push_shape(L, shape.ndim, shape.extents);
  lua_pushboolean(L, flat);
  lua_pushvalue(L, 1 + list.positions[1]);
  return 3;
}

// (array, ndim): its strides in elements, when broadcast to `ndim` axes.
static int l_broadcast_strides(lua_State *L) {
  const ka_array *array = ka_check_array(L, 1, "strides");
  const int ndim = luaL_checkint(L, 2);
  luaL_argcheck(L, ndim >= array->ndim && ndim <= KA_MAX_DIMS, 2, "not a number of axes");
  int64_t strides[KA_MAX_DIMS];
  for (int axis = 0; axis < ndim; axis++) strides[axis] = ka_broadcast_stride(array, ndim, axis);
  ka_push_shape(L, ndim, strides);
  return 1;
}

static void check_fit(lua_State *L, const operand_list *list, const ka_array *out) {
  for (int k = 1; k < list->count; k++) {
    const ka_array *array = list->arrays[k];
    check_same_device(L, list->operation, array, out);
    if (ka_broadcast_fits(array, out)) continue;
    ka_raise(L, "%s: shape %s does not broadcast to the destination's shape %s", list->operation,
             ka_shape_describe(array->ndim, array->shape).text,
             ka_shape_describe(out->ndim, out->shape).text);
  }
}

// (operation, out or the dtype of a new array, operands...) gives
//   the array to write, its size and its device's position;
//   whether it and every array operand are contiguous with all their elements;
//   the position of an operand that writing would spoil, or nil.
static int l_prepare_map(lua_State *L) {
  operand_list list;
  collect_arrays(L, &list, 3);
  const ka_array *out;
  int spoiled = 0;
  if (ka_test_array(L, 2)) {
    out = ka_check_array(L, 2, list.operation);
    check_fit(L, &list, out);
    for (int k = 1; k < list.count; k++)
      if (ka_array_overlap(out, list.arrays[k]) == KA_OVERLAPPING) spoiled = list.positions[k];
    lua_pushvalue(L, 2);
  } else {
    const ka_broadcast_shape shape = common_shape(L, &list);
    const ka_dtype *dtype = ka_check_dtype(L, 2, list.operation);
    ka_device *device = list.arrays[1]->storage->device;
    out = ka_push_new_array(L, device, dtype, shape.ndim, shape.extents, list.operation);
  }
  bool flat = out->contiguous;
  for (int k = 1; k < list.count; k++)
    flat &= list.arrays[k]->contiguous && list.arrays[k]->size == out->size;
  lua_pushnumber(L, (lua_Number)out->size);
  lua_pushinteger(L, out->storage->device->position);
  lua_pushboolean(L, flat);
  if (!spoiled) return 4;
  lua_pushinteger(L, spoiled);
  return 5;
}

static void push_numbers(lua_State *L, const int64_t *numbers, int count) {
  lua_createtable(L, count, 0);
  for (int i = 0; i < count; i++) {
    lua_pushnumber(L, (lua_Number)numbers[i]);
    lua_rawseti(L, -2, i + 1);
  }
}

// (operation, tile size, out, operands...), after prepare_map has passed them, gives
//   the number of tiles, their columns and rows;
//   the position of a transposed operand, or 0; whether offsets need 64 bits;
//   a list of the walk's shape and each array's strides, all padded to 4 axes or else to 16.
static int l_plan_walk(lua_State *L) {
  operand_list list;
  collect_arrays(L, &list, 4);
  const ka_array *out = list.arrays[0] = ka_check_array(L, 3, list.operation);
  ka_walk walk;
  ka_walk_plan(&walk, list.arrays, list.count, luaL_checkinteger(L, 2),
               !out->storage->device->traits.target.sweeps);
  lua_pushnumber(L, (lua_Number)walk.tiles);
  lua_pushinteger(L, walk.columns);
  lua_pushinteger(L, walk.rows);
  lua_pushinteger(L, walk.transposed > 0 ? list.positions[walk.transposed] : 0);
  lua_pushboolean(L, walk.wide);
  lua_createtable(L, walk.count + 1, 0);
  for (int k = 0; k <= walk.count; k++) {
    push_numbers(L, k == 0 ? walk.shape : walk.strides[k - 1], walk.ndim <= 4 ? 4 : KA_MAX_DIMS);
    lua_rawseti(L, -2, k + 1);
  }
  return 6;
}

// (number): the nearest value that f16 has.
static int l_round_to_half(lua_State *L) {
  lua_pushnumber(L, ka_half_to_double(ka_half_from_double(luaL_checknumber(L, 1))));
  return 1;
}

void ka_bind_broadcast(lua_State *L) {
  static const luaL_Reg functions[] = {{"type_of", l_type_of},
                                       {"check_same_device", l_check_same_device},
                                       {"writable_apart", l_writable_apart},
                                       {"empty_beside", l_empty_beside},
                                       {"broadcast_shape", l_broadcast_shape},
                                       {"broadcast_strides", l_broadcast_strides},
                                       {"prepare_map", l_prepare_map},
                                       {"plan_walk", l_plan_walk},
                                       {"round_to_half", l_round_to_half},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  lua_pushinteger(L, KA_MAX_OPERANDS);
  lua_setfield(L, -2, "max_operands");
}
