// Files: whole strings, NumPy's formats and PNG.
#include "bind/bind.h"
#include "support/file.h"

#include <string.h>

static const char *check_path(lua_State *L, int index, const char *operation) {
  if (lua_type(L, index) != LUA_TSTRING)
    ka_raise(L, "%s: the path comes first and is a string, not a %s", operation,
             luaL_typename(L, index));
  size_t length;
  const char *path = lua_tolstring(L, index, &length);
  if (length == 0 || strlen(path) != length)
    ka_raise(L, "%s: the path is empty or holds a zero byte", operation);
  return path;
}

// (path, bytes, operation?)
static int l_write_file(lua_State *L) {
  const char *operation = luaL_optstring(L, 3, "write");
  const char *path = check_path(L, 1, operation);
  size_t count;
  const char *bytes = luaL_checklstring(L, 2, &count);
  ka_draft draft;
  ka_error error;
  if (!ka_draft_open(&draft, path, &error) || !ka_draft_write(&draft, bytes, count, &error) ||
      !ka_draft_commit(&draft, &error))
    ka_raise(L, "%s: %s", operation, error.message);
  return 0;
}

void ka_bind_files(lua_State *L) {
  static const luaL_Reg functions[] = {{"write_file", l_write_file}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
