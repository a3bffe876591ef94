// Ctrl-C at the prompt: an error in the running code, in place of the end of the process.
#pragma once

#include <lua.h>
#include <stdbool.h>

// From now on Ctrl-C is caught. Outside ka_interrupt_allow it only breaks off system calls.
void ka_interrupt_catch(lua_State *L);

// While `allowed`, Ctrl-C makes waits and the user's Lua code fail with "interrupted".
void ka_interrupt_allow(bool allowed);

// Gives Ctrl-C its usual meaning back.
void ka_interrupt_release(lua_State *L);
