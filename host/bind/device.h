// Devices as Lua values.
#pragma once

#include "bind/bind.h"
#include "runtime/device.h"

void ka_push_device(lua_State *L, const ka_device *device);

// The opened device that the value names: a device, a position, a type or part of a name.
ka_device *ka_check_device(lua_State *L, int index, const char *operation);

// The current device, opened.
ka_device *ka_check_current_device(lua_State *L, const char *operation);
