// Small texts that Lua keeps in the disk cache, such as the tuner's findings.
#pragma once

#include "bind/bind.h"

void ka_bind_records(lua_State *L);
