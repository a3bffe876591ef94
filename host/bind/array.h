// Arrays as Lua values.
#pragma once

#include "bind/bind.h"
#include "runtime/array.h"

// The array at `index`, which may be freed, or NULL for any other value.
ka_array *ka_test_array(lua_State *L, int index);

// The array at `index`. Raises about `operation` for any other value, and for a freed array.
ka_array *ka_check_array(lua_State *L, int index, const char *operation);

// Pushes a new array whose contents are not set. Runs the collector when device bytes call for it.
ka_array *ka_push_new_array(lua_State *L, ka_device *device, const ka_dtype *dtype, int ndim,
                            const int64_t *shape, const char *operation);
