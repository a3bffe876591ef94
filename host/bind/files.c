// Files: whole strings, NumPy's formats and PNG.
#include "bind/bind.h"
#include "support/file.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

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

// (path)
static int l_make_folders(lua_State *L) {
  const char *path = check_path(L, 1, "make_folders");
  if (!ka_make_folders(path)) ka_raise(L, "cannot make the folder %s: %s", path, strerror(errno));
  return 0;
}

// (descriptor) -> its columns, or nil if it is no terminal
static int l_terminal_width(lua_State *L) {
  struct winsize size;
  if (ioctl(luaL_checkint(L, 1), TIOCGWINSZ, &size) != 0)
    lua_pushnil(L);
  else
    lua_pushinteger(L, size.ws_col ? size.ws_col : 80);
  return 1;
}

void ka_bind_files(lua_State *L) {
  static const luaL_Reg functions[] = {{"write_file", l_write_file},
                                       {"make_folders", l_make_folders},
                                       {"terminal_width", l_terminal_width},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
