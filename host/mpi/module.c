// The Lua module kalua_mpi. It moves bytes and trusts its arguments: lua/kalua/internal/mpi/ knows
// about arrays, and checks what users pass.
#include "mpi/cores.h"
#include "mpi/message.h"

#include <lauxlib.h>
#include <lua.h>

static const ka_job *job;

static int check_int(lua_State *L, int index) {
  return (int)luaL_checkinteger(L, index);
}

// An address or a string, followed by an offset.
static char *check_place(lua_State *L, int index) {
  char *start = lua_isstring(L, index) ? (char *)lua_tostring(L, index) : lua_touserdata(L, index);
  return start + (size_t)luaL_checknumber(L, index + 1);
}

static ka_channel check_channel(lua_State *L, int index) {
  static const char *const names[] = {
      [KA_NOTES] = "notes", [KA_DIRECT] = "direct", [KA_COLLECTIVE] = "collective", NULL};
  return (ka_channel)luaL_checkoption(L, index, NULL, names);
}

// (address, offset, bytes, rank, channel)
static int l_send(lua_State *L) {
  ka_message_send(job, check_int(L, 4), check_channel(L, 5), check_place(L, 1), check_int(L, 3));
  return 0;
}

// (address, offset, bytes, rank, channel)
static int l_receive(lua_State *L) {
  ka_message_receive(job, check_int(L, 4), check_channel(L, 5), check_place(L, 1), check_int(L, 3));
  return 0;
}

// (address, offset, bytes, root)
static int l_broadcast(lua_State *L) {
  MPI_Bcast(check_place(L, 1), check_int(L, 3), MPI_BYTE, check_int(L, 4), job->world);
  return 0;
}

static int l_wait(lua_State *L) {
  (void)L;
  ka_message_wait();
  return 0;
}

static void push_note(void *L, const char *text, int length) {
  lua_pushlstring(L, text, (size_t)length);
}

static void append_note(void *L, const char *text, int length) {
  push_note(L, text, length);
  lua_rawseti(L, -2, (int)lua_objlen(L, -2) + 1);
}

// (rank) -> its next note
static int l_read_note(lua_State *L) {
  ka_message_read_note(job, check_int(L, 1), push_note, L);
  return 1;
}

// (note) -> a list of every rank's
static int l_share_notes(lua_State *L) {
  size_t length;
  const char *text = luaL_checklstring(L, 1, &length);
  lua_createtable(L, job->size, 0);
  ka_message_share_notes(job, text, (int)length, append_note, L);
  return 1;
}

// (message)
static int l_abort(lua_State *L) {
  ka_job_abort("%s", luaL_checkstring(L, 1));
}

// (function that starts the drivers). Ranks that outnumber their CPUs start one worker each, and
// leave it to the system to place them.
static int l_share_cores(lua_State *L) {
  static bool shared; // test runners load modules again
  const bool crowded = !shared && job->size > 1 && ka_cores_take_share(job);
  shared = true;
  if (!crowded) return 0;
  lua_call(L, 0, 0);
  ka_cores_give_back();
  return 0;
}

__attribute__((visibility("default"))) int luaopen_kalua_mpi(lua_State *L);

int luaopen_kalua_mpi(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"send", l_send},   {"receive", l_receive},         {"broadcast", l_broadcast},
      {"wait", l_wait},   {"read_note", l_read_note},     {"share_notes", l_share_notes},
      {"abort", l_abort}, {"share_cores", l_share_cores}, {NULL, NULL}};
  job = ka_job_join();
  luaL_newlib(L, functions);
  lua_pushinteger(L, job->rank);
  lua_setfield(L, -2, "rank");
  lua_pushinteger(L, job->size);
  lua_setfield(L, -2, "size");
  return 1;
}
