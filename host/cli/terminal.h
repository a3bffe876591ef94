// kalua.cli.terminal: what the command's Lua files need from the system.
#pragma once

#include <lua.h>

void ka_preload_terminal(lua_State *L);
