#include "cli/terminal.h"

#include "bind/bind.h"
#include "cli/editor.h"
#include "cli/interrupt.h"
#include "runtime/queue.h"

#include <limits.h>
#include <stdlib.h>

// (path) -> the path from the root with no links in it, or nothing
static int l_real_path(lua_State *L) {
  char path[PATH_MAX];
  if (!realpath(luaL_checkstring(L, 1), path)) return 0;
  lua_pushstring(L, path);
  return 1;
}

static int push_outcome(lua_State *L, bool succeeded, const ka_error *error) {
  lua_pushboolean(L, succeeded);
  lua_pushstring(L, succeeded ? NULL : error->message);
  return 2;
}

// () -> true, or false and the fault of a kernel
static int l_finish_work(lua_State *L) {
  ka_error error;
  return push_outcome(L, ka_queue_wait_all(&error), &error);
}

// () -> true, or false and the reason
static int l_open_editor(lua_State *L) {
  ka_error error;
  return push_outcome(L, ka_editor_open(&error), &error);
}

enum { PROMPT = 1, COMPLETER };

// The strings that it returns stay on the stack until the next call.
static const char *call_completer(void *data, const char *line, int length, const char **listing) {
  lua_State *L = data;
  lua_settop(L, COMPLETER);
  lua_pushvalue(L, COMPLETER);
  lua_pushlstring(L, line, (size_t)length);
  if (lua_pcall(L, 1, 2, 0) != 0) return NULL;
  *listing = lua_tostring(L, -1);
  return lua_tostring(L, -2);
}

// (prompt, function(line) -> insertion, listing) -> the line; false for Ctrl-C; nil for Ctrl-D
static int l_read_line(lua_State *L) {
  const char *line;
  ka_line_outcome outcome = ka_editor_read(luaL_checkstring(L, PROMPT), call_completer, L, &line);
  if (outcome == KA_LINE_CANCELLED)
    lua_pushboolean(L, false);
  else
    lua_pushstring(L, line);
  return 1;
}

// (line)
static int l_remember(lua_State *L) {
  ka_editor_remember(luaL_checkstring(L, 1));
  return 0;
}

// (whether)
static int l_catch_interrupts(lua_State *L) {
  (lua_toboolean(L, 1) ? ka_interrupt_catch : ka_interrupt_release)(L);
  return 0;
}

// (whether)
static int l_allow_interrupts(lua_State *L) {
  ka_interrupt_allow(lua_toboolean(L, 1));
  return 0;
}

static int open_terminal(lua_State *L) {
  static const luaL_Reg functions[] = {{"real_path", l_real_path},
                                       {"finish_work", l_finish_work},
                                       {"open_editor", l_open_editor},
                                       {"read_line", l_read_line},
                                       {"remember", l_remember},
                                       {"catch_interrupts", l_catch_interrupts},
                                       {"allow_interrupts", l_allow_interrupts},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}

void ka_preload_terminal(lua_State *L) {
  lua_getfield(L, LUA_REGISTRYINDEX, "_PRELOAD");
  lua_pushcfunction(L, open_terminal);
  lua_setfield(L, -2, "kalua.cli.terminal");
  lua_pop(L, 1);
}
