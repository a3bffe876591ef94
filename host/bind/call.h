// Lua values as the source and the arguments of a kernel. Kernels and plain programs share it.
#pragma once

#include "bind/bind.h"
#include "compiler/source.h"
#include "runtime/argument.h"

typedef struct {
  ka_argument arguments[KA_MAX_PARAMETERS];
  _Alignas(8) unsigned char values[KA_MAX_VALUE_BYTES];
} ka_call;

// The device of the first array among the values from `first` on, else the current one.
ka_device *ka_call_device(lua_State *L, int first);

// Reads the values from `first` on, one for each parameter. `index` is the type of ka_int.
void ka_call_read(lua_State *L, int first, const ka_signature *signature, const ka_dtype *index,
                  ka_call *call);

// Reads a table made by kalua.internal.source. The result points into values left on the stack.
ka_source ka_check_source(lua_State *L, int index);

// Parts of ka_bind_kernel.
void ka_bind_call(lua_State *L);
void ka_bind_source(lua_State *L);
void ka_bind_plain(lua_State *L);
