#include "bind/call.h"

#include "bind/array.h"
#include "bind/routine.h"
#include "bind/value.h"
#include "runtime/tape.h"

#include <string.h>

#define SCRATCH "kalua.scratch"

typedef struct {
  lua_State *L;
  int first;
  const ka_signature *signature;
  ka_call *call;
  size_t used; // bytes of the call's values
} reader;

ka_device *ka_call_device(lua_State *L, int first) {
  for (int index = first, top = lua_gettop(L); index <= top; index++) {
    const ka_array *array = ka_test_array(L, index);
    if (array && array->storage) return array->storage->device;
  }
  ka_error error;
  ka_device *device = ka_device_current(&error);
  if (!device) ka_raise(L, "%s", error.message);
  return device;
}

static _Noreturn void refuse(const reader *r, int position, const char *message) {
  ka_error error;
  ka_argument_fail(r->signature, position, &error, "%s", message);
  ka_raise(r->L, "%s", error.message);
}

static _Noreturn void refuse_kind(const reader *r, int position, const char *wanted) {
  ka_value_text given = ka_describe_value(r->L, r->first + position);
  refuse(r, position, lua_pushfstring(r->L, "needs %s, not %s", wanted, given.text));
}

static _Noreturn void refuse_count(lua_State *L, const ka_signature *signature, int given) {
  lua_pushliteral(L, "");
  for (int i = 0; i < signature->count; i++) {
    lua_pushfstring(L, i ? ", %s" : "%s", signature->parameters[i].name);
    lua_concat(L, 2);
  }
  ka_raise(L, "%s takes %d argument%s (%s), not %d", signature->title, signature->count,
           signature->count == 1 ? "" : "s", lua_tostring(L, -1), given);
}

static void read_pointer(const reader *r, int position) {
  ka_argument *argument = &r->call->arguments[position];
  if (ka_takes_array(&r->signature->parameters[position])) {
    argument->array = ka_test_array(r->L, r->first + position);
    if (!argument->array) refuse_kind(r, position, "an array");
    return;
  }
  const int64_t *count = ka_test_userdata(r->L, r->first + position, SCRATCH);
  if (!count) refuse_kind(r, position, "ka.scratch(count)");
  argument->count = *count;
}

// A letter stands for the type of the first array passed for it, or else of a typed number.
static const ka_dtype *settle_generic(const reader *r, int position) {
  const ka_parameter *parameters = r->signature->parameters;
  const ka_array *own = r->call->arguments[position].array;
  const char letter = parameters[position].type.letter;
  for (int i = 0; i < r->signature->count; i++) {
    const ka_array *array =
        parameters[i].type.letter == letter ? r->call->arguments[i].array : NULL;
    if (array && own && own->dtype != array->dtype)
      refuse(r, position,
             lua_pushfstring(
                 r->L, "this array holds %s, but '%s' has made %c %s; convert one with astype",
                 own->dtype->name, parameters[i].name, letter, array->dtype->name));
    if (array) return array->dtype;
  }
  for (int i = 0; i < r->signature->count; i++) {
    const ka_typed_number *number =
        parameters[i].type.letter == letter ? ka_test_typed_number(r->L, r->first + i) : NULL;
    if (number) return number->dtype;
  }
  refuse(r, position,
         lua_pushfstring(r->L, "no array says what %c is; pass a typed number, like ka.f32(1)",
                         letter));
}

static void read_number(const reader *r, int position, int index, void *element) {
  const ka_dtype *dtype = r->call->arguments[position].dtype;
  ka_error error;
  if (ka_to_element(r->L, index, dtype, element, &error)) return;
  if (r->signature->parameters[position].type.base == KA_BASE_SIGNLESS) {
    const ka_dtype *other_sign = dtype + (dtype->id < KA_U8 ? KA_U8 - KA_I8 : KA_I8 - KA_U8);
    if (ka_to_element(r->L, index, other_sign, element, &error)) return;
  }
  refuse(r, position, error.message);
}

static void read_vector(const reader *r, int position, int width, unsigned char *value) {
  lua_State *L = r->L;
  const int index = r->first + position;
  if (!lua_istable(L, index) || lua_objlen(L, index) != (size_t)width)
    refuse_kind(r, position, lua_pushfstring(L, "a list of %d numbers", width));
  for (int i = 0; i < width; i++) {
    lua_rawgeti(L, index, i + 1);
    read_number(r, position, lua_gettop(L),
                value + (size_t)i * r->call->arguments[position].dtype->size);
    lua_pop(L, 1);
  }
}

static void read_value(reader *r, int position) {
  const ka_ctype *type = &r->signature->parameters[position].type;
  ka_argument *argument = &r->call->arguments[position];
  if (!argument->dtype)
    refuse(r, position, "describe this struct with ka.struct, and list it in the `types` option");
  unsigned char *value = r->call->values + r->used;
  argument->value = value;
  argument->bytes = argument->dtype->size * (size_t)ka_stored_width(type);
  r->used += (argument->bytes + 7) & ~(size_t)7;
  if (r->used > sizeof r->call->values)
    refuse(r, position, "the values passed are too large; pass an array");
  if (ka_recording) argument->varying = ka_take_varying(r->L, r->first + position);
  if (type->width == 3) memset(value, 0, argument->bytes);
  if (type->width == 1)
    read_number(r, position, r->first + position, value);
  else
    read_vector(r, position, type->width, value);
}

void ka_call_read(lua_State *L, int first, const ka_signature *signature, const ka_dtype *index,
                  ka_call *call) {
  reader r = {L, first, signature, call, 0};
  const int given = lua_gettop(L) - first + 1;
  if (given != signature->count) refuse_count(L, signature, given);
  for (int i = 0; i < given; i++) {
    const ka_ctype *type = &signature->parameters[i].type;
    if (type->base == KA_BASE_UNKNOWN)
      refuse(&r, i, "Lua cannot pass this type; if it is a struct, list it in the `types` option");
    call->arguments[i] = (ka_argument){.dtype = type->base == KA_BASE_INDEX ? index : type->dtype};
    if (type->pointers) read_pointer(&r, i);
  }
  for (int i = 0; i < given; i++) {
    const ka_ctype *type = &signature->parameters[i].type;
    if (type->base == KA_BASE_GENERIC) call->arguments[i].dtype = settle_generic(&r, i);
    if (!type->pointers) read_value(&r, i);
  }
}

static int l_scratch(lua_State *L) {
  int64_t count;
  if (!ka_to_integer(L, 1, &count) || count < 0)
    ka_raise(L, "ka.scratch: the count must be a whole number from 0, not %s",
             ka_describe_value(L, 1).text);
  *(int64_t *)lua_newuserdata(L, sizeof count) = count;
  luaL_setmetatable(L, SCRATCH);
  return 1;
}

static int l_scratch_text(lua_State *L) {
  lua_pushfstring(L, "ka.scratch(%f)", (double)*(const int64_t *)luaL_checkudata(L, 1, SCRATCH));
  return 1;
}

void ka_bind_call(lua_State *L) {
  luaL_newmetatable(L, SCRATCH);
  lua_pushcfunction(L, l_scratch_text);
  lua_setfield(L, -2, "__tostring");
  lua_pop(L, 1);
  lua_pushcfunction(L, l_scratch);
  lua_setfield(L, -2, "scratch");
}
