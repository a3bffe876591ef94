// A device or a struct is one table for the life of the Lua state, so that == compares them.
// `kind` is the registry's name for the tables' metatable.
#pragma once

#include "bind/bind.h"

// Ties the table on top of the stack, which stays there, to `object`.
void ka_intern_table(lua_State *L, const char *kind, const void *object);

// Pushes the object's table, if it has one.
bool ka_push_interned(lua_State *L, const void *object);

// The object whose table is at `index`, or NULL.
void *ka_to_interned(lua_State *L, int index, const char *kind);

// These set a field of the table on top of the stack.
void ka_set_string(lua_State *L, const char *key, const char *value);
void ka_set_number(lua_State *L, const char *key, double value);
void ka_set_boolean(lua_State *L, const char *key, bool value);
