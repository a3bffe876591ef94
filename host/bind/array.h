// Arrays as Lua values.
#pragma once

#include "bind/bind.h"
#include "runtime/transfer.h"

// The array at `index`, which may be freed, or NULL for any other value.
ka_array *ka_test_array(lua_State *L, int index);

// The array at `index`. Raises about `operation` for any other value, and for a freed array.
ka_array *ka_check_array(lua_State *L, int index, const char *operation);

// Pushes a new array whose contents are not set. Runs the collector when device bytes call for it.
// Like anything that allocates in Lua it may run finalisers, and those may free other arrays.
ka_array *ka_push_new_array(lua_State *L, ka_device *device, const ka_dtype *dtype, int ndim,
                            const int64_t *shape, const char *operation);

// Two steps of that, for a caller that gets the storage itself. The first does nothing while the
// collector is stopped.
void ka_collect_arrays(lua_State *L, ka_device *device);
ka_array *ka_push_freed_array(lua_State *L);

// Pushes an array with the storage, type, offset, shape and strides of `view`.
ka_array *ka_push_view(lua_State *L, const ka_array *view);

// Pushes a mapping of the array at `index`, which the collector drops if an error intervenes.
ka_mapping *ka_push_mapping(lua_State *L, int index, int access, const char *operation);
void ka_close_mapping(lua_State *L, ka_mapping *mapping, const char *operation);

// The position from 0 that the index at `index` names along `axis`, also from 0.
int64_t ka_check_index(lua_State *L, int index, const ka_array *array, int axis,
                       const char *operation);

// a[i] and a[i] = v, as Lua C functions.
int ka_index_array(lua_State *L);
int ka_assign_to_index(lua_State *L);

// Parts of ka_bind_array. Each adds functions to kalua.core.
void ka_bind_array_element(lua_State *L);
void ka_bind_array_memory(lua_State *L);
void ka_bind_array_table(lua_State *L);
void ka_bind_array_view(lua_State *L);
