#include "bind/records.h"

#include "runtime/cache.h"

static ka_cache_key check_key(lua_State *L) {
  return ka_cache_key_of(luaL_checkstring(L, 1), "record");
}

// (key, text). Does nothing where there is no cache.
static int l_store_record(lua_State *L) {
  size_t length;
  const char *text = luaL_checklstring(L, 2, &length);
  ka_cache_store(check_key(L), text, length);
  return 0;
}

// (key) -> the text, or nothing if it is missing or damaged
static int l_load_record(lua_State *L) {
  ka_text text = {0};
  const bool found = ka_cache_load(check_key(L), &text);
  if (found) lua_pushlstring(L, ka_text_string(&text), text.length);
  ka_text_free(&text);
  return found;
}

void ka_bind_records(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"store_record", l_store_record}, {"load_record", l_load_record}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
