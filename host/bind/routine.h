// Library functions that play a tape when they can.
#pragma once

#include "bind/bind.h"

// While a tape is recorded: if the value at `index` is a mark from core.varying, puts the number in
// its place and returns its position among the call's numbers, from 1. Else 0.
int ka_take_varying(lua_State *L, int index);
