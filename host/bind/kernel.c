// Kernels as Lua values. lua/kalua/api/kernel.lua merges and checks the options that end up here.
#include "bind/call.h"
#include "bind/value.h"
#include "runtime/launch.h"

#include <inttypes.h>
#include <stdio.h>

#define KERNEL "kalua.kernel"

typedef struct {
  ka_recipe *recipe; // NULL once collected
  ka_launch_options options;
} kernel;

// The metatable is the first upvalue of every function here: a quicker test than the registry's.
static kernel *check_kernel(lua_State *L) {
  kernel *k =
      lua_type(L, 1) == LUA_TUSERDATA && lua_getmetatable(L, 1) ? lua_touserdata(L, 1) : NULL;
  if (!k || !lua_rawequal(L, -1, lua_upvalueindex(1)) || !k->recipe)
    ka_raise(L, "expected a kernel; call its methods with a colon, as in k:with{...}");
  lua_pop(L, 1);
  return k;
}

static void read_extent(lua_State *L, int index, const char *name, ka_extent *extent) {
  lua_getfield(L, index, name);
  extent->ndims = lua_isnil(L, -1) ? -1 : ka_check_shape(L, lua_gettop(L), name, extent->sizes);
  lua_pop(L, 1);
}

static bool flag(lua_State *L, int index, const char *name) {
  lua_getfield(L, index, name);
  bool value = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return value;
}

static void read_options(lua_State *L, int index, ka_launch_options *options) {
  luaL_checktype(L, index, LUA_TTABLE);
  read_extent(L, index, "range", &options->range);
  read_extent(L, index, "group", &options->group);
  bool is_positive = options->group.ndims != 0;
  for (int d = 0; d < options->group.ndims; d++) is_positive &= options->group.sizes[d] > 0;
  if (!is_positive) ka_raise(L, "group: needs sizes of at least 1");
  options->inbounds = flag(L, index, "inbounds");
  options->alias = flag(L, index, "alias");
  lua_getfield(L, index, "index");
  options->index32 = strcmp(luaL_optstring(L, -1, ""), "i32") == 0;
  lua_getfield(L, index, "subgroup");
  options->subgroup = (int)lua_tointeger(L, -1);
  lua_getfield(L, index, "inline");
  options->inlining = lua_isnil(L, -1)       ? KA_INLINE_IF_BRIEF
                      : lua_toboolean(L, -1) ? KA_INLINE_ALWAYS
                                             : KA_INLINE_NEVER;
  lua_getfield(L, index, "label");
  strncat(options->label, luaL_optstring(L, -1, ""), sizeof options->label - 1);
  lua_pop(L, 4);
}

// (a source, or a kernel whose source to share; options; a table to keep with it)
static int l_new(lua_State *L) {
  luaL_checktype(L, 3, LUA_TTABLE);
  kernel *k = memset(lua_newuserdata(L, sizeof *k), 0, sizeof *k);
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_setmetatable(L, -2);
  lua_pushvalue(L, 3);
  lua_setfenv(L, -2);
  read_options(L, 2, &k->options);
  const int result = lua_gettop(L);
  if (lua_istable(L, 1)) {
    ka_source source = ka_check_source(L, 1);
    ka_error error;
    k->recipe = ka_recipe_new(&source, &error);
    if (!k->recipe) ka_raise(L, "%s", error.message);
  } else {
    k->recipe = check_kernel(L)->recipe;
    ka_recipe_retain(k->recipe);
  }
  lua_settop(L, result);
  return 1;
}

static int l_collect(lua_State *L) {
  kernel *k = luaL_checkudata(L, 1, KERNEL);
  if (k->recipe) ka_recipe_release(k->recipe);
  k->recipe = NULL;
  return 0;
}

static int l_state(lua_State *L) {
  check_kernel(L);
  lua_getfenv(L, 1);
  return 1;
}

static ka_reading *read_for(lua_State *L, const kernel *k, int first) {
  ka_error error;
  ka_reading *reading = ka_recipe_read(k->recipe, ka_call_device(L, first), &error);
  if (!reading)
    ka_raise(L, "%s%s%s", k->options.label, *k->options.label ? ": " : "", error.message);
  return reading;
}

// Prepares a launch with the arguments from `first` on. `range` may be NULL.
static void prepare(lua_State *L, int first, const ka_extent *range, ka_call *call,
                    ka_launch *launch) {
  const kernel *k = check_kernel(L);
  ka_reading *reading = launch->reading = read_for(L, k, first);
  launch->options = &k->options;
  launch->wanted_range = range ? range : &k->options.range;
  launch->signature = (ka_signature){*k->options.label ? k->options.label : reading->title,
                                     reading->unit->parameter_count, reading->unit->parameters};
  launch->arguments = call->arguments;
  ka_call_read(L, first, &launch->signature, &ka_dtypes[k->options.index32 ? KA_I32 : KA_I64],
               call);
  ka_error error;
  if (!ka_launch_prepare(launch, &error)) ka_raise(L, "%s", error.message);
}

static int run(lua_State *L, int first, const ka_extent *range) {
  ka_call call;
  ka_launch launch;
  ka_error error;
  prepare(L, first, range, &call, &launch);
  if (!ka_launch_run(&launch, &error)) ka_raise(L, "%s", error.message);
  return 0;
}

static int l_call(lua_State *L) {
  return run(L, 2, NULL);
}

static int l_over(lua_State *L) {
  ka_extent range;
  range.ndims = ka_check_shape(L, 2, "range", range.sizes);
  return run(L, 3, &range);
}

static int l_source(lua_State *L) {
  ka_call call;
  ka_launch launch;
  ka_generated generated;
  ka_error error;
  prepare(L, 2, NULL, &call, &launch);
  if (!ka_generate(launch.reading->unit, &launch.instance->variant, &launch.instance->plan,
                   &generated, &error))
    ka_raise(L, "%s", error.message);
  lua_pushlstring(L, generated.text.data, generated.text.length);
  ka_generated_free(&generated);
  return 1;
}

static void set_number(lua_State *L, const char *name, double value) {
  lua_pushnumber(L, value);
  lua_setfield(L, -2, name);
}

static void set_string(lua_State *L, const char *name, const char *value) {
  lua_pushstring(L, value);
  lua_setfield(L, -2, name);
}

static void append_top(lua_State *L) {
  lua_rawseti(L, -2, (int)lua_objlen(L, -2) + 1);
}

static void set_checks(lua_State *L, const ka_launch *launch) {
  const ka_unit *unit = launch->reading->unit;
  int live = 0;
  for (int i = 1; i < unit->site_count; i++)
    live += unit->sites[i].array && ka_site_is_live(&unit->sites[i], &launch->variant);
  set_number(L, "checks", live);
  lua_newtable(L);
  for (int i = 0; i < unit->variable_count; i++) {
    const ka_symbol *array = unit->variables[i];
    if (!array->guarded || (!array->derived.file && launch->variant.checked)) continue;
    lua_pushstring(L, array->word->text);
    append_top(L);
  }
  lua_setfield(L, -2, "unchecked");
  lua_newtable(L);
  for (int i = 0; i < unit->parameter_count; i++) {
    if (!unit->parameters[i].written) continue;
    lua_pushinteger(L, i + 1);
    append_top(L);
  }
  lua_setfield(L, -2, "arrays_written");
}

static void set_geometry(lua_State *L, const ka_launch *launch) {
  static const char *const layouts[] = {"swept", "direct", "folded"};
  const ka_variant *variant = &launch->variant;
  set_string(L, "layout", layouts[variant->layout]);
  set_number(L, "items", (double)launch->count);
  ka_extent group = launch->options->group;
  if (group.ndims < 0) {
    group.ndims = variant->ndims;
    for (int d = 0; d < variant->ndims; d++) group.sizes[d] = variant->group[d];
  }
  ka_push_shape(L, group.ndims, group.sizes);
  lua_setfield(L, -2, "group");
  if (!variant->subgroup) return;
  set_number(L, "subgroup_size", variant->subgroup);
  set_string(L, "subgroups", variant->shuffle == KA_SHUFFLE_EMULATED ? "emulated" : "native");
}

static int l_info(lua_State *L) {
  ka_call call;
  ka_launch launch;
  ka_error error;
  prepare(L, 2, NULL, &call, &launch);
  ka_lane lane;
  const ka_entry *entry = ka_launch_entry(&launch, &lane, &error);
  if (!entry) ka_raise(L, "%s", error.message);
  char key[17];
  snprintf(key, sizeof key, "%016" PRIx64, ka_unit_hash(launch.reading->unit));
  lua_newtable(L);
  set_string(L, "name", launch.reading->unit->name);
  set_string(L, "key", key);
  set_number(L, "max_group_size", (double)entry->max_group_size);
  set_number(L, "local_memory", (double)entry->static_local + (double)launch.scratch);
  set_geometry(L, &launch);
  set_checks(L, &launch);
  return 1;
}

// (kernel, name) -> the value of that macro on the current device
static int l_constant(lua_State *L) {
  int64_t value;
  ka_error error;
  const char *name = luaL_checkstring(L, 2);
  if (!ka_unit_constant(read_for(L, check_kernel(L), 3)->unit, name, &value, &error))
    ka_raise(L, "group: %s", error.message);
  lua_pushnumber(L, (double)value);
  return 1;
}

void ka_bind_kernel(lua_State *L) {
  static const luaL_Reg metamethods[] = {{"__call", l_call}, {"__gc", l_collect}, {NULL, NULL}};
  static const luaL_Reg functions[] = {{"kernel", l_new},
                                       {"kernel_state", l_state},
                                       {"kernel_over", l_over},
                                       {"kernel_source", l_source},
                                       {"kernel_info", l_info},
                                       {"kernel_constant", l_constant},
                                       {NULL, NULL}};
  luaL_newmetatable(L, KERNEL);
  lua_pushvalue(L, -1);
  luaL_setfuncs(L, metamethods, 1);
  lua_pushvalue(L, -1);
  lua_setfield(L, -3, "kernel_metatable");
  luaL_setfuncs(L, functions, 1);
  ka_bind_call(L);
  ka_bind_source(L);
  ka_bind_plain(L);
}
