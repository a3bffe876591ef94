// Kernel sources: from Lua's description of one, from files, and from the embedded kernels.
#include "bind/call.h"
#include "bind/value.h"
#include "support/embedded.h"
#include "support/file.h"

#include <sys/stat.h>

static const char *string_field(lua_State *L, int index, const char *name, size_t *length) {
  lua_getfield(L, index, name);
  return lua_tolstring(L, -1, length);
}

// Room for the items of a list field and a NULL after them. The list is left on top.
static void *list_field(lua_State *L, int index, const char *name, int *count) {
  lua_getfield(L, index, name);
  luaL_checktype(L, -1, LUA_TTABLE);
  *count = (int)lua_objlen(L, -1);
  void **items = lua_newuserdata(L, ((size_t)*count + 1) * sizeof(void *));
  items[*count] = NULL;
  lua_insert(L, -2);
  return items;
}

static const char *const *strings_field(lua_State *L, int index, const char *name) {
  int count;
  const char **strings = list_field(L, index, name, &count);
  for (int i = 0; i < count; i++) {
    lua_rawgeti(L, -1, i + 1);
    luaL_checktype(L, -1, LUA_TSTRING);
    strings[i] = lua_tostring(L, -1);
    lua_pop(L, 1);
  }
  return strings;
}

static const ka_dtype *const *types_field(lua_State *L, int index) {
  int count;
  const ka_dtype **types = list_field(L, index, "types", &count);
  for (int i = 0; i < count; i++) {
    lua_rawgeti(L, -1, i + 1);
    types[i] = ka_test_dtype(L, lua_gettop(L));
    if (!types[i] || types[i]->id != KA_STRUCT)
      ka_raise(L, "`types` lists what ka.struct returns, not %s",
               ka_describe_value(L, lua_gettop(L)).text);
    lua_pop(L, 1);
  }
  return types;
}

ka_source ka_check_source(lua_State *L, int index) {
  luaL_checktype(L, index, LUA_TTABLE);
  luaL_checkstack(L, 32, NULL);
  ka_source source = {0};
  source.text = string_field(L, index, "text", &source.length);
  source.file = string_field(L, index, "file", NULL);
  luaL_argcheck(L, source.text && source.file, index, "a source needs text and file");
  source.folder = string_field(L, index, "folder", NULL);
  source.kernel = string_field(L, index, "name", NULL);
  lua_getfield(L, index, "line");
  source.first_line = (int)lua_tointeger(L, -1);
  lua_getfield(L, index, "embedded");
  source.embedded = lua_toboolean(L, -1);
  source.defines = strings_field(L, index, "defines");
  source.include = strings_field(L, index, "include");
  source.types = types_field(L, index);
  return source;
}

// (path) -> its bytes; or nil and why not
static int l_read_source(lua_State *L) {
  ka_text text = {0};
  ka_error error;
  bool whole = ka_file_read(luaL_checkstring(L, 1), KA_MAX_SOURCE_BYTES, &text, &error);
  if (whole) {
    lua_pushlstring(L, text.data, text.length);
  } else {
    lua_pushnil(L);
    lua_pushstring(L, error.message);
  }
  ka_text_free(&text);
  return whole ? 1 : 2;
}

// (path) -> whether it is a regular file
static int l_is_file(lua_State *L) {
  struct stat facts;
  lua_pushboolean(L, stat(luaL_checkstring(L, 1), &facts) == 0 && S_ISREG(facts.st_mode));
  return 1;
}

// (name) -> the text of that embedded file, or nil
static int l_embedded_text(lua_State *L) {
  const ka_embedded *file = ka_embedded_find(luaL_checkstring(L, 1));
  if (file) lua_pushlstring(L, file->data, file->size);
  return file != NULL;
}

void ka_bind_source(lua_State *L) {
  static const luaL_Reg functions[] = {{"read_source", l_read_source},
                                       {"is_file", l_is_file},
                                       {"embedded_text", l_embedded_text},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
