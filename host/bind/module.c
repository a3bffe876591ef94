// The entry points: kalua.core, and the embedded Lua files that build the API on it.
#include "bind/bind.h"
#include "support/embedded.h"

#include <string.h>

#define CORE "kalua.core"
#define TOPIC_PREFIX "kalua.api."

// Pushes "kalua.a.b" for "lua/kalua/a/b.lua" or "lua/kalua/a/b/init.lua"; false for other files.
static bool push_module_name(lua_State *L, const ka_embedded *file) {
  if (strncmp(file->name, "lua/", 4) != 0) return false;
  const char *path = luaL_gsub(L, file->name + 4, "/init.lua", ".lua");
  lua_pushlstring(L, path, strlen(path) - strlen(".lua"));
  luaL_gsub(L, lua_tostring(L, -1), "/", ".");
  lua_replace(L, -3);
  lua_pop(L, 1);
  return true;
}

static void push_topics(lua_State *L) {
  lua_newtable(L);
  for (const ka_embedded *file = ka_embedded_files; file->name; file++) {
    if (!push_module_name(L, file)) continue;
    if (strncmp(lua_tostring(L, -1), TOPIC_PREFIX, strlen(TOPIC_PREFIX)) == 0)
      lua_rawseti(L, -2, (int)lua_objlen(L, -2) + 1);
    else
      lua_pop(L, 1);
  }
}

// One table for each Lua state, however often a test runner clears package.loaded.
static int open_core(lua_State *L) {
  lua_getfield(L, LUA_REGISTRYINDEX, CORE);
  if (!lua_isnil(L, -1)) return 1;
  lua_newtable(L);
  ka_bind_support(L);
  ka_bind_device(L);
  ka_bind_array(L);
  ka_bind_broadcast(L);
  ka_bind_kernel(L);
  ka_bind_routine(L);
  ka_bind_files(L);
  ka_bind_profile(L);
  push_topics(L);
  lua_setfield(L, -2, "topics");
  lua_pushliteral(L, KALUA_VERSION);
  lua_setfield(L, -2, "version");
  lua_pushvalue(L, -1);
  lua_setfield(L, LUA_REGISTRYINDEX, CORE);
  return 1;
}

static int run_embedded(lua_State *L) {
  const ka_embedded *file = lua_touserdata(L, lua_upvalueindex(1));
  if (luaL_loadbuffer(L, file->data, file->size, file->name) != 0) return lua_error(L);
  lua_pushvalue(L, lua_upvalueindex(2));
  lua_setfenv(L, -2);
  lua_insert(L, 1);
  lua_call(L, lua_gettop(L) - 1, 1);
  return 1;
}

// kalua's Lua files see the globals as they are now, so that a user's `next = ...` or `type = ...`
// breaks neither the library nor the prompt. Globals that come later are still found.
static void push_own_globals(lua_State *L) {
  lua_newtable(L);
  for (lua_pushnil(L); lua_next(L, LUA_GLOBALSINDEX); lua_rawset(L, -4)) {
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
  }
  lua_newtable(L);
  lua_pushvalue(L, LUA_GLOBALSINDEX);
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, -2);
}

void ka_preload(lua_State *L) {
  push_own_globals(L);
  lua_getfield(L, LUA_REGISTRYINDEX, "_PRELOAD");
  lua_pushcfunction(L, open_core);
  lua_setfield(L, -2, CORE);
  for (const ka_embedded *file = ka_embedded_files; file->name; file++) {
    if (!push_module_name(L, file)) continue;
    lua_pushlightuserdata(L, (void *)file);
    lua_pushvalue(L, -4);
    lua_pushcclosure(L, run_embedded, 2);
    lua_settable(L, -3);
  }
  lua_pop(L, 2);
}

// `require "kalua"` in a stock luajit. Its all-in-one searcher looks for luaopen_kalua_busted and
// the like, so the files that users may require first have entry points too.
#define ENTRY_POINT(symbol, name)                                                                  \
  __attribute__((visibility("default"))) int symbol(lua_State *L);                                 \
  int symbol(lua_State *L) {                                                                       \
    return open_module(L, name);                                                                   \
  }

static int open_module(lua_State *L, const char *name) {
  ka_preload(L);
  lua_getfield(L, LUA_REGISTRYINDEX, "_PRELOAD");
  lua_getfield(L, -1, name);
  lua_pushstring(L, name);
  lua_call(L, 1, 1);
  return 1;
}

ENTRY_POINT(luaopen_kalua, "kalua")
ENTRY_POINT(luaopen_kalua_busted, "kalua.busted")
ENTRY_POINT(luaopen_kalua_suite, "kalua.suite")
ENTRY_POINT(luaopen_kalua_mpi, "kalua.mpi")
