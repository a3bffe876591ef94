// Plain programs as Lua values, and the raw handles that other OpenCL libraries need.
#include "runtime/plain.h"
#include "bind/array.h"
#include "bind/call.h"
#include "bind/value.h"
#include "runtime/queue.h"

#include <string.h>

#define PROGRAM "kalua.program"

static ka_plain_build *build_for(lua_State *L, int index, ka_device *device) {
  ka_plain *plain = *(ka_plain **)luaL_checkudata(L, index, PROGRAM);
  luaL_argcheck(L, plain, index, "the program has been collected");
  ka_error error;
  ka_plain_build *build = ka_plain_build_for(plain, device, &error);
  if (!build) ka_raise(L, "ka.program: %s", error.message);
  return build;
}

// (source, is_spirv, flags) -> the program, built for the current device, and its kernels' names
static int l_new(lua_State *L) {
  const char *flags = luaL_checkstring(L, 3);
  ka_source source = ka_check_source(L, 1);
  ka_plain **plain = lua_newuserdata(L, sizeof(ka_plain *));
  ka_error error;
  *plain = ka_plain_new(&source, lua_toboolean(L, 2), flags, &error);
  if (!*plain) ka_raise(L, "ka.program: %s", error.message);
  luaL_setmetatable(L, PROGRAM);
  const ka_plain_build *build = build_for(L, -1, ka_call_device(L, lua_gettop(L) + 1));
  lua_newtable(L);
  for (int i = 0; i < build->count; i++) {
    lua_pushstring(L, build->kernels[i].name);
    lua_rawseti(L, -2, i + 1);
  }
  return 2;
}

static int l_collect(lua_State *L) {
  ka_plain **plain = luaL_checkudata(L, 1, PROGRAM);
  if (*plain) ka_plain_free(*plain);
  *plain = NULL;
  return 0;
}

static cl_uint read_sizes(lua_State *L, int index, const char *what, size_t sizes[3]) {
  int64_t given[KA_MAX_DIMS];
  int count = ka_check_shape(L, index, what, given);
  if (count < 1 || count > 3) ka_raise(L, "%s: needs one to three sizes, not %d", what, count);
  for (int d = 0; d < count; d++) sizes[d] = (size_t)given[d];
  return (cl_uint)count;
}

static ka_ndrange read_ndrange(lua_State *L, int global, int group, const char *title) {
  ka_ndrange range = {0};
  if (lua_isnil(L, global))
    ka_raise(L, "%s needs a range: call it as k:with{global = ...}(...)", title);
  range.ndims = read_sizes(L, global, "global", range.items);
  if (lua_isnil(L, group)) return range;
  if (read_sizes(L, group, "group", range.group) != range.ndims)
    ka_raise(L, "%s: `group` and `global` need the same number of sizes", title);
  for (cl_uint d = 0; d < range.ndims; d++)
    if (range.group[d] == 0) ka_raise(L, "group: needs sizes of at least 1");
  return range;
}

// (program, name, global, group, arguments...)
static int l_launch(lua_State *L) {
  enum { FIRST = 5 };
  const char *name = luaL_checkstring(L, 2);
  ka_plain_build *build = build_for(L, 1, ka_call_device(L, FIRST));
  int i = 0;
  while (i < build->count && strcmp(build->kernels[i].name, name) != 0) i++;
  if (i == build->count)
    ka_raise(L, "the program has no kernel '%s' on %s", name, build->device->name);
  ka_plain_kernel *kernel = &build->kernels[i];
  const ka_ndrange range = read_ndrange(L, 3, 4, kernel->signature.title);
  ka_call call;
  ka_error error;
  ka_call_read(L, FIRST, &kernel->signature, NULL, &call);
  if (!ka_plain_launch(kernel, &range, call.arguments, &error)) ka_raise(L, "%s", error.message);
  return 0;
}

static void set_pointer(lua_State *L, const char *name, void *pointer) {
  lua_pushlightuserdata(L, pointer);
  lua_setfield(L, -2, name);
}

static int l_handles(lua_State *L) {
  lua_settop(L, 1);
  lua_createtable(L, 0, 8);
  const ka_array *array = ka_check_array(L, 1, "ka.handles");
  if (!array->contiguous)
    ka_raise(L, "ka.handles: this view is strided, not contiguous; pass a:contiguous()");
  const ka_storage storage = *array->storage;
  ka_error error;
  // The queue can never be replaced after this, so it gets the timestamps that a profile may need.
  if (!ka_queue_retime(storage.device, true, &error)) ka_raise(L, "ka.handles: %s", error.message);
  storage.device->exported = true;
  set_pointer(L, "context", storage.device->context);
  set_pointer(L, "device", storage.device->ids[KA_LANE_MAIN]);
  set_pointer(L, "queue", storage.device->queues[KA_LANE_MAIN]);
  set_pointer(L, "buffer", storage.buffer);
  lua_pushnumber(L, (double)array->offset);
  lua_setfield(L, -2, "offset");
  return 1;
}

void ka_bind_plain(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"program", l_new}, {"program_launch", l_launch}, {"handles", l_handles}, {NULL, NULL}};
  luaL_newmetatable(L, PROGRAM);
  lua_pushcfunction(L, l_collect);
  lua_setfield(L, -2, "__gc");
  lua_pop(L, 1);
  luaL_setfuncs(L, functions, 0);
}
