// The `kalua` command. What to run is decided in lua/kalua/cli/, by a coroutine that hands each
// call out to this file, so that a script has nothing beneath it on the stack, as under luajit.
#include "bind/bind.h"
#include "cli/notice.h"
#include "cli/terminal.h"

#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  int count;
  char **words;
  int status;
} command_line;

enum { HANDLER = 1, PLAN, FIRST_VALUE };

// Resumes the plan with the values above it on the stack. It answers with a function and its
// arguments, whose outcome it gets next time, or with the exit status.
static int follow_plan(lua_State *L) {
  for (;;) {
    lua_pushvalue(L, PLAN);
    lua_insert(L, FIRST_VALUE);
    lua_call(L, lua_gettop(L) - FIRST_VALUE, LUA_MULTRET);
    if (!lua_isfunction(L, FIRST_VALUE)) return (int)lua_tointeger(L, FIRST_VALUE);
    bool succeeded = lua_pcall(L, lua_gettop(L) - FIRST_VALUE, LUA_MULTRET, HANDLER) == 0;
    luaL_checkstack(L, LUA_MINSTACK, "too many results");
    lua_pushboolean(L, succeeded);
    lua_insert(L, FIRST_VALUE);
  }
}

static int run(lua_State *L) {
  command_line *line = lua_touserdata(L, 1);
  luaL_openlibs(L);
  ka_preload(L);
  ka_preload_terminal(L);
  ka_notice_compiles();

  lua_settop(L, 0);
  lua_getglobal(L, "require");
  lua_pushliteral(L, "kalua.cli.main");
  lua_call(L, 1, 1);
  lua_getfield(L, 1, "describe_error");
  lua_getfield(L, 1, "plan");
  lua_remove(L, 1);

  lua_createtable(L, line->count, 0);
  for (int i = 0; i < line->count; i++) {
    lua_pushstring(L, line->words[i]);
    lua_rawseti(L, -2, i);
  }
  line->status = follow_plan(L);
  return 0;
}

int main(int count, char **words) {
  command_line line = {count, words, EXIT_FAILURE};
  lua_State *L = luaL_newstate();
  if (!L) {
    fputs("kalua: not enough memory\n", stderr);
    return EXIT_FAILURE;
  }
  if (lua_cpcall(L, run, &line) != 0) fprintf(stderr, "kalua: %s\n", lua_tostring(L, -1));
  lua_close(L);
  return line.status;
}
