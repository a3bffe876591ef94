// The profiler's records as Lua tables; lua/kalua/internal/profiler.lua makes a report of them.
#include "runtime/profile.h"
#include "bind/records.h"
#include "runtime/queue.h"

static const char *const KIND_NAMES[] = {
    [KA_PROFILE_KERNEL] = "kernel",
    [KA_PROFILE_COPY] = "copy",
    [KA_PROFILE_COMPILE] = "compile",
    [KA_PROFILE_CALL] = "function",
};

static void set_number(lua_State *L, const char *key, double value) {
  lua_pushnumber(L, value);
  lua_setfield(L, -2, key);
}

static void push_total(lua_State *L, const ka_profile_total *total) {
  lua_createtable(L, 0, 8);
  lua_pushstring(L, total->name);
  lua_setfield(L, -2, "name");
  lua_pushstring(L, KIND_NAMES[total->kind]);
  lua_setfield(L, -2, "kind");
  if (total->parent >= 0) set_number(L, "parent", total->parent + 1);
  set_number(L, "calls", (double)total->calls);
  set_number(L, "bytes", (double)total->bytes);
  set_number(L, "seconds", total->seconds);
  set_number(L, "min", total->shortest);
  set_number(L, "max", total->longest);
}

// Four numbers a slice: its total and its device, both from 1 (0 is the host), start and seconds.
static void push_slices(lua_State *L, const ka_profile *profile) {
  lua_createtable(L, 4 * (int)profile->slice_count, 0);
  int count = 0;
  for (size_t i = 0; i < profile->slice_count; i++) {
    const ka_profile_slice *slice = &profile->slices[i];
    const double numbers[] = {slice->total + 1, slice->device + 1, slice->start, slice->seconds};
    for (int j = 0; j < 4; j++) {
      lua_pushnumber(L, numbers[j]);
      lua_rawseti(L, -2, ++count);
    }
  }
}

static int l_start(lua_State *L) {
  ka_error error;
  if (ka_profiling) ka_raise(L, "profile: one is being taken already, and they do not nest");
  if (!ka_queue_set_timed(true, &error)) ka_raise(L, "profile: %s", error.message);
  ka_profile_start();
  return 0;
}

// -> {totals, slices, dropped, untimed, seconds}
static int l_stop(lua_State *L) {
  ka_error error;
  const ka_profile *profile = ka_profile_stop();
  if (!ka_queue_set_timed(false, &error)) ka_raise(L, "profile: %s", error.message);
  lua_createtable(L, 0, 5);
  lua_createtable(L, (int)profile->total_count, 0);
  for (size_t i = 0; i < profile->total_count; i++) {
    push_total(L, &profile->totals[i]);
    lua_rawseti(L, -2, (int)i + 1);
  }
  lua_setfield(L, -2, "totals");
  push_slices(L, profile);
  lua_setfield(L, -2, "slices");
  set_number(L, "dropped", (double)profile->dropped_slices);
  set_number(L, "untimed", (double)profile->untimed);
  set_number(L, "seconds", profile->seconds);
  ka_profile_discard();
  return 1;
}

// Upvalues: a name and a function. Calls the function, and books its work under the name.
static int call_under_name(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(2));
  lua_insert(L, 1);
  ka_profile_enter(lua_tostring(L, lua_upvalueindex(1)));
  const int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
  ka_profile_leave();
  return status == 0 ? lua_gettop(L) : lua_error(L);
}

// (name, function) -> function
static int l_wrap(lua_State *L) {
  luaL_checkstring(L, 1);
  lua_settop(L, 2);
  lua_pushcclosure(L, call_under_name, 2);
  return 1;
}

void ka_bind_profile(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"profile_start", l_start}, {"profile_stop", l_stop}, {"profile_wrap", l_wrap}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  ka_bind_records(L);
}
