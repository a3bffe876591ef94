// Strings of many kilobytes, at the speed of a copy.
#pragma once

#include "bind/bind.h"

// As lua_pushlstring.
void ka_push_long_string(lua_State *L, const char *bytes, size_t count);
