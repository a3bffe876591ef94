// Lua values as elements, shapes and types. Nothing changes silently on its way in.
#pragma once

#include "bind/bind.h"
#include "support/dtype.h"

// Stores the value as one element. The error has no subject: "1.5 is not a whole number, as i32
// needs". Takes numbers, booleans, 64-bit cdata, typed numbers, and tables for structs.
bool ka_to_element(lua_State *L, int index, const ka_dtype *dtype, void *element, ka_error *error);
void ka_push_element(lua_State *L, const ka_dtype *dtype, const void *element);
// ka_to_element that raises about `operation`.
void ka_check_element(lua_State *L, int index, const ka_dtype *dtype, void *element,
                      const char *operation);

// The type of a value for which none is named: bool for a boolean, a typed number's own, else f32.
const ka_dtype *ka_default_dtype(lua_State *L, int index);
// ka_to_element for such a type: it also refuses what f32 would change by more than a rounding.
bool ka_to_default_element(lua_State *L, int index, const ka_dtype *dtype, void *element,
                           ka_error *error);

// Whether the value is a whole number (or 64-bit cdata) that fits; strings are not.
bool ka_to_integer(lua_State *L, int index, int64_t *value);

// The length of the table at `index`. Raises about `what` if it has keys that a list has not.
size_t ka_check_list(lua_State *L, int index, const char *what);

// A whole number that is not negative. Raises about `what`.
int64_t ka_check_length(lua_State *L, int index, const char *what);

// A number or a list of them, each whole and not negative. Returns how many; raises about `what`.
int ka_check_shape(lua_State *L, int index, const char *what, int64_t shape[KA_MAX_DIMS]);
void ka_push_shape(lua_State *L, int ndim, const int64_t *shape);

// A type's name, or what ka.struct returned. Raises about `operation`.
const ka_dtype *ka_check_dtype(lua_State *L, int index, const char *operation);
void ka_push_dtype(lua_State *L, const ka_dtype *dtype);

// The type that the value names, or NULL.
const ka_dtype *ka_test_dtype(lua_State *L, int index);

// What ka.f32(0.1), ka.f64, ka.u64 and their kin return.
typedef struct {
  const ka_dtype *dtype;
  _Alignas(8) unsigned char bytes[8];
} ka_typed_number;

const ka_typed_number *ka_test_typed_number(lua_State *L, int index);

// Any value in a few words, for messages: `1.5`, `the string "a"`, `an f32 array of shape {3}`.
typedef struct {
  char text[512];
} ka_value_text;

ka_value_text ka_describe_value(lua_State *L, int index);

// Parts of ka_bind_array.
void ka_bind_value(lua_State *L);
void ka_bind_dtype(lua_State *L);
