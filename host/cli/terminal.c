#include "cli/terminal.h"

#include "bind/bind.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

// (descriptor)
static int l_is_terminal(lua_State *L) {
  lua_pushboolean(L, isatty(luaL_checkint(L, 1)));
  return 1;
}

// (path) -> the path from the root with no links in it, or nothing
static int l_real_path(lua_State *L) {
  char path[PATH_MAX];
  if (!realpath(luaL_checkstring(L, 1), path)) return 0;
  lua_pushstring(L, path);
  return 1;
}

static int open_terminal(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"is_terminal", l_is_terminal}, {"real_path", l_real_path}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}

void ka_preload_terminal(lua_State *L) {
  lua_getfield(L, LUA_REGISTRYINDEX, "_PRELOAD");
  lua_pushcfunction(L, open_terminal);
  lua_setfield(L, -2, "kalua.cli.terminal");
  lua_pop(L, 1);
}
