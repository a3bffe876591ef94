// The registry maps an object to its table, and the metatable maps the table back.
#include "bind/intern.h"

void ka_intern_table(lua_State *L, const char *kind, const void *object) {
  lua_pushlightuserdata(L, (void *)object);
  lua_pushvalue(L, -2);
  lua_rawset(L, LUA_REGISTRYINDEX);
  luaL_getmetatable(L, kind);
  lua_pushvalue(L, -2);
  lua_pushlightuserdata(L, (void *)object);
  lua_rawset(L, -3);
  lua_setmetatable(L, -2);
}

bool ka_push_interned(lua_State *L, const void *object) {
  lua_pushlightuserdata(L, (void *)object);
  lua_rawget(L, LUA_REGISTRYINDEX);
  if (!lua_isnil(L, -1)) return true;
  lua_pop(L, 1);
  return false;
}

void *ka_to_interned(lua_State *L, int index, const char *kind) {
  if (!lua_istable(L, index)) return NULL;
  lua_pushvalue(L, index);
  luaL_getmetatable(L, kind);
  lua_insert(L, -2);
  lua_rawget(L, -2);
  void *object = lua_touserdata(L, -1);
  lua_pop(L, 2);
  return object;
}

void ka_set_string(lua_State *L, const char *key, const char *value) {
  lua_pushstring(L, value);
  lua_setfield(L, -2, key);
}

void ka_set_number(lua_State *L, const char *key, double value) {
  lua_pushnumber(L, value);
  lua_setfield(L, -2, key);
}

void ka_set_boolean(lua_State *L, const char *key, bool value) {
  lua_pushboolean(L, value);
  lua_setfield(L, -2, key);
}
