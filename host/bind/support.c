// Raising errors and checking options, for the C bindings and for kalua's own Lua files.
#include "bind/bind.h"
#include "support/text.h"

#include <stdio.h>
#include <string.h>

#define OWN_CHUNK "@kalua/"

// Raises the string on top of the stack.
static _Noreturn void raise_at_caller(lua_State *L) {
  lua_Debug frame;
  for (int level = 1; lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "Sl", &frame);
    if (frame.currentline <= 0 || strncmp(frame.source, OWN_CHUNK, strlen(OWN_CHUNK)) == 0)
      continue;
    lua_pushfstring(L, "%s:%d: ", frame.short_src, frame.currentline);
    lua_insert(L, -2);
    lua_concat(L, 2);
    break;
  }
  lua_error(L);
  __builtin_unreachable();
}

void ka_raise(lua_State *L, const char *format, ...) {
  char message[sizeof(ka_error) + 512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  lua_pushstring(L, message);
  raise_at_caller(L);
}

void *ka_test_userdata(lua_State *L, int index, const char *name) {
  return lua_type(L, index) == LUA_TUSERDATA ? luaL_testudata(L, index, name) : NULL;
}

static _Noreturn void refuse_option(lua_State *L, const char *operation, const char *key,
                                    const char *const *names) {
  const char *nearest = ka_nearest_word(key, names);
  if (nearest)
    ka_raise(L, "%s: unknown option '%.80s'; did you mean '%s'?", operation, key, nearest);
  lua_pushstring(L, *names ? "the options are " : "it takes none");
  for (const char *const *name = names; *name; name++) {
    lua_pushfstring(L, name == names ? "%s" : ", %s", *name);
    lua_concat(L, 2);
  }
  ka_raise(L, "%s: unknown option '%.80s'; %s", operation, key, lua_tostring(L, -1));
}

// The value at `index` must be nil, or a table whose keys are all in `names`, which ends in NULL.
static void check_options(lua_State *L, int index, const char *operation,
                          const char *const *names) {
  if (lua_isnoneornil(L, index)) return;
  if (!lua_istable(L, index))
    ka_raise(L, "%s: options must be a table, not a %s", operation, luaL_typename(L, index));
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    if (lua_type(L, -2) != LUA_TSTRING)
      ka_raise(L, "%s: options are given by name, as in {%s = ...}", operation,
               *names ? *names : "name");
    const char *key = lua_tostring(L, -2);
    const char *const *name = names;
    while (*name && strcmp(*name, key) != 0) name++;
    if (!*name) refuse_option(L, operation, key, names);
  }
}

static int l_raise(lua_State *L) {
  luaL_checkstring(L, 1);
  lua_settop(L, 1);
  raise_at_caller(L);
}

// (operation, options, list of names)
static int l_check_options(lua_State *L) {
  const char *names[33] = {0};
  luaL_checktype(L, 3, LUA_TTABLE);
  for (int i = 0; i < 32 && i < (int)lua_objlen(L, 3); i++) {
    lua_rawgeti(L, 3, i + 1);
    names[i] = luaL_checkstring(L, -1);
    lua_pop(L, 1);
  }
  check_options(L, 2, luaL_checkstring(L, 1), names);
  return 0;
}

void ka_bind_support(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"raise", l_raise}, {"check_options", l_check_options}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
