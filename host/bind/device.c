// Devices, their traits, and the calls about all of them: sync, clock and memory.
#include "bind/device.h"
#include "bind/intern.h"
#include "bind/value.h"
#include "runtime/queue.h"
#include "runtime/storage.h"
#include "support/clock.h"

#define DEVICE "kalua.Device"

void ka_push_device(lua_State *L, const ka_device *device) {
  if (ka_push_interned(L, device)) return;
  const ka_target *target = &device->traits.target;
  lua_newtable(L);
  ka_set_number(L, "position", device->position + 1);
  ka_set_string(L, "name", device->name);
  ka_set_string(L, "type", device->type);
  ka_set_string(L, "platform", device->platform);
  ka_set_string(L, "driver", device->driver);
  ka_set_number(L, "compute_units", device->compute_units);
  ka_set_number(L, "max_group_size", (double)device->max_group_size);
  ka_set_number(L, "local_memory", (double)device->local_memory);
  ka_set_number(L, "global_memory", (double)device->global_memory);
  ka_set_number(L, "max_allocation", (double)device->max_allocation);
  ka_set_string(L, "subgroups", target->shuffle == KA_SHUFFLE_EMULATED ? "emulated" : "native");
  ka_set_boolean(L, "fp64", target->fp64);
  ka_set_boolean(L, "spirv", device->spirv);
  ka_intern_table(L, DEVICE, device);
}

ka_device *ka_check_device(lua_State *L, int index, const char *operation) {
  ka_error error;
  ka_device *device = ka_to_interned(L, index, DEVICE);
  if (!device && !lua_isstring(L, index))
    ka_raise(L, "%s: %s is not a device; give one of ka.devices(), a position, a type or a name",
             operation, ka_describe_value(L, index).text);
  if (!device) device = ka_device_find(lua_tostring(L, index), &error);
  if (!device || !ka_device_open(device, &error)) ka_raise(L, "%s: %s", operation, error.message);
  return device;
}

ka_device *ka_check_current_device(lua_State *L, const char *operation) {
  ka_error error;
  ka_device *device = ka_device_current(&error);
  if (!device) ka_raise(L, "%s: %s", operation, error.message);
  return device;
}

static int l_devices(lua_State *L) {
  ka_device *devices;
  int count;
  ka_error error;
  if (!ka_device_list(&devices, &count, &error)) ka_raise(L, "devices: %s", error.message);
  lua_createtable(L, count, 0);
  for (int i = 0; i < count; i++) {
    ka_push_device(L, &devices[i]);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

static int l_device(lua_State *L) {
  if (!lua_isnoneornil(L, 1)) ka_raise(L, "device: it takes no argument; choose with ka.use");
  ka_push_device(L, ka_check_current_device(L, "device"));
  return 1;
}

static int l_use(lua_State *L) {
  ka_device *device = ka_check_device(L, 1, "use");
  ka_device_use(device);
  ka_push_device(L, device);
  return 1;
}

static int l_tostring(lua_State *L) {
  const ka_device *device = ka_to_interned(L, 1, DEVICE);
  if (device)
    lua_pushfstring(L, "%s (%s, %s)", device->name, device->type, device->platform);
  else
    lua_pushliteral(L, "a copy of a device");
  return 1;
}

static int l_traits(lua_State *L) {
  const ka_device *device = ka_check_device(L, 1, "traits");
  const ka_traits *traits = &device->traits;
  lua_newtable(L);
  ka_set_boolean(L, "gpu_shape", traits->target.gpu_shape);
  ka_set_number(L, "vector_bytes", traits->target.vector_bytes);
  ka_set_boolean(L, "sweeps", traits->target.sweeps);
  ka_set_boolean(L, "half", traits->target.half != KA_HALF_NONE);
  ka_set_boolean(L, "inline_division", traits->inline_division);
  return 1;
}

static int l_sync(lua_State *L) {
  ka_error error;
  if (!ka_queue_wait_all(&error)) ka_raise(L, "%s", error.message);
  return 0;
}

static int l_clock(lua_State *L) {
  lua_pushnumber(L, ka_seconds());
  return 1;
}

static int l_memory(lua_State *L) {
  ka_memory memory = ka_storage_memory();
  lua_createtable(L, 0, 3);
  ka_set_number(L, "live", (double)memory.live);
  ka_set_number(L, "pooled", (double)memory.pooled);
  ka_set_number(L, "peak", (double)memory.peak);
  return 1;
}

void ka_bind_device(lua_State *L) {
  luaL_newmetatable(L, DEVICE);
  lua_pushcfunction(L, l_tostring);
  lua_setfield(L, -2, "__tostring");
  lua_pop(L, 1);
  static const luaL_Reg functions[] = {
      {"devices", l_devices}, {"device", l_device}, {"use", l_use},       {"traits", l_traits},
      {"sync", l_sync},       {"clock", l_clock},   {"memory", l_memory}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
