// What the binding files share. Only this layer raises Lua errors.
#pragma once

#include "support/error.h"

#include <lauxlib.h>
#include <lua.h>

// Raises at the line of the nearest caller that is not one of kalua's own Lua files.
_Noreturn void ka_raise(lua_State *L, const char *format, ...) KA_PRINTF(2);

// The userdata at `index` if its metatable is the registry's `name`, else NULL.
void *ka_test_userdata(lua_State *L, int index, const char *name);

// Each adds its functions to the table on top of the stack, which becomes kalua.core.
void ka_bind_support(lua_State *L);
void ka_bind_device(lua_State *L);
void ka_bind_array(lua_State *L);
void ka_bind_broadcast(lua_State *L);
void ka_bind_kernel(lua_State *L);
void ka_bind_routine(lua_State *L);
void ka_bind_files(lua_State *L);
void ka_bind_profile(lua_State *L);

// Puts kalua.core and the embedded Lua files in package.preload. Loads none of them.
void ka_preload(lua_State *L);
