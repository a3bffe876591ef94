// Files: whole strings, NumPy's formats and PNG. api/files.lua has checked the options.
#include "bind/array.h"
#include "bind/value.h"
#include "formats/image.h"
#include "formats/npz.h"
#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define NPY ".npy"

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

// An array, or a number or boolean as the type that holds it exactly.
static ka_npy_value check_value(lua_State *L, int index, const char *what) {
  static const ka_type_id CDATA_TYPES[] = {KA_I64, KA_U64};
  if (ka_test_array(L, index)) return (ka_npy_value){.array = ka_check_array(L, index, "save")};
  const ka_typed_number *typed = ka_test_typed_number(L, index);
  ka_npy_value value = {0};
  ka_error error;
  for (int attempt = 0; attempt < 2; attempt++) {
    value.dtype = typed                               ? typed->dtype
                  : lua_isboolean(L, index)           ? &ka_dtypes[KA_BOOL]
                  : lua_type(L, index) == LUA_TNUMBER ? &ka_dtypes[KA_F64]
                                                      : &ka_dtypes[CDATA_TYPES[attempt]];
    if (ka_to_element(L, index, value.dtype, value.number, &error)) return value;
  }
  ka_raise(L, "save: %s must be an array, a number or a boolean, not %s%s", what,
           ka_describe_value(L, index).text,
           lua_istable(L, index) ? "; ka.array makes an array of a table" : "");
}

// (path, value)
static int l_save_npy(lua_State *L) {
  const char *path = check_path(L, 1, "save");
  ka_npy_value value = check_value(L, 2, "what is saved");
  ka_error error;
  if (!ka_npy_save(path, &value, &error)) ka_raise(L, "save: %s", error.message);
  return 0;
}

// (path, list of members' names, list of their values, compress)
static int l_save_npz(lua_State *L) {
  const char *path = check_path(L, 1, "save");
  size_t count = lua_objlen(L, 2);
  ka_npz_member *members = lua_newuserdata(L, count * sizeof *members);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, 2, (int)i + 1);
    lua_rawgeti(L, 3, (int)i + 1);
    members[i].name = luaL_checkstring(L, -2);
    lua_pushlstring(L, members[i].name, strlen(members[i].name) - strlen(NPY));
    members[i].value = check_value(L, lua_gettop(L) - 1, lua_tostring(L, -1));
    lua_pop(L, 3);
  }
  for (size_t i = 0; i < count; i++) // a finaliser may have run since the array was checked
    if (members[i].value.array && !members[i].value.array->storage)
      ka_raise(L, "save: %s has been freed", members[i].name);
  ka_error error;
  if (!ka_npz_save(path, members, count, lua_toboolean(L, 4), &error))
    ka_raise(L, "save: %s", error.message);
  return 0;
}

// What l_load holds open while it makes a protected call that may raise.
typedef struct {
  const char *path, *member;
  int descriptor;
  ka_npz_reader archive;
  ka_npy_reader reader;
  ka_error error;
} loading;

static void insist(lua_State *L, const loading *load, bool succeeded) {
  if (succeeded) return;
  if (load->member)
    ka_raise(L, "load: cannot read '%s' in %s: %s", load->member, load->path, load->error.message);
  ka_raise(L, "load: cannot read %s: %s", load->path, load->error.message);
}

static void push_array(lua_State *L, loading *load) {
  const ka_npy_header *header = &load->reader.header;
  ka_device *device = ka_device_current(&load->error);
  if (!device) ka_raise(L, "load: %s", load->error.message);
  ka_array *array =
      ka_push_new_array(L, device, load->reader.dtype, header->ndim, header->shape, "load");
  insist(L, load, ka_npy_read_array(&load->reader, array, &load->error));
}

// One without dimensions becomes a number again.
static void push_member(lua_State *L, loading *load, int64_t index) {
  ka_byte_source source;
  insist(L, load, ka_npz_begin_member(&load->archive, index, &source, &load->error));
  insist(L, load, ka_npy_begin(&load->reader, source, &load->error));
  if (load->reader.header.ndim == 0 && load->reader.dtype->id != KA_STRUCT) {
    uint64_t number;
    insist(L, load, ka_npy_read_elements(&load->reader, &number, 1, &load->error));
    ka_push_element(L, load->reader.dtype, &number);
  } else {
    push_array(L, load);
  }
  insist(L, load, ka_npz_end_member(&load->archive, &load->error));
}

enum { LOADING = 1, WANTED };

// Pushes the name without its ending, if it is that of a .npy file that is wanted. What macOS adds
// to an archive has the same endings.
static bool push_wanted_name(lua_State *L, const char *name) {
  const char *ending = strrchr(name, '.');
  if (!ending || strcmp(ending, NPY) != 0 || strstr(name, "__MACOSX/") == name) return false;
  lua_pushlstring(L, name, (size_t)(ending - name));
  if (lua_isnil(L, WANTED)) return true;
  lua_getfield(L, WANTED, lua_tostring(L, -1));
  bool wanted = lua_toboolean(L, -1);
  lua_pop(L, wanted ? 1 : 2);
  return wanted;
}

static void push_archive(lua_State *L, loading *load, uint64_t size) {
  insist(L, load, ka_npz_open(&load->archive, load->descriptor, size, &load->error));
  lua_newtable(L);
  for (int64_t i = 0; i < load->archive.count; i++) {
    if (!push_wanted_name(L, ka_npz_name(&load->archive, i))) continue;
    load->member = lua_tostring(L, -1);
    push_member(L, load, i);
    lua_rawset(L, -3);
  }
  if (load->archive.count > 0 && !load->member && lua_isnil(L, WANTED))
    insist(L, load, KA_FAIL(&load->error, "it is a zip archive with no " NPY " file in it"));
}

static int push_contents(lua_State *L) {
  loading *load = lua_touserdata(L, LOADING);
  struct stat file;
  load->descriptor = open(load->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (load->descriptor < 0 || fstat(load->descriptor, &file) != 0)
    insist(L, load, KA_FAIL(&load->error, "%s", strerror(errno)));
  insist(L, load, S_ISREG(file.st_mode) || KA_FAIL(&load->error, "it is not a regular file"));
  if (ka_npz_detect(load->descriptor)) {
    push_archive(L, load, (uint64_t)file.st_size);
    return 1;
  }
  ka_byte_source source = ka_file_source(&load->descriptor, (uint64_t)file.st_size);
  insist(L, load, ka_npy_begin(&load->reader, source, &load->error));
  push_array(L, load);
  return 1;
}

// (path, set of the wanted names or nil)
static int l_load(lua_State *L) {
  loading load = {.path = check_path(L, 1, "load"), .descriptor = -1};
  lua_settop(L, 2);
  lua_pushcfunction(L, push_contents);
  lua_pushlightuserdata(L, &load);
  lua_pushvalue(L, 2);
  int status = lua_pcall(L, 2, 1, 0);
  ka_npz_close(&load.archive);
  if (load.descriptor >= 0) close(load.descriptor);
  return status == 0 ? 1 : lua_error(L);
}

// (path, array, palette or nil, low?, high?)
static int l_save_image(lua_State *L) {
  const char *path = check_path(L, 1, "image");
  const ka_array *array = ka_check_array(L, 2, "image");
  ka_image_style style = {lua_tonumber(L, 4), lua_tonumber(L, 5),
                          (const unsigned char *)lua_tostring(L, 3)};
  ka_error error;
  if ((lua_isnoneornil(L, 4) && !ka_image_fit(array, &style, &error)) ||
      !ka_image_save(path, array, &style, &error))
    ka_raise(L, "image: %s", error.message);
  return 0;
}

void ka_bind_files(lua_State *L) {
  static const luaL_Reg functions[] = {{"write_file", l_write_file},
                                       {"make_folders", l_make_folders},
                                       {"terminal_width", l_terminal_width},
                                       {"save_npy", l_save_npy},
                                       {"save_npz", l_save_npz},
                                       {"load", l_load},
                                       {"save_image", l_save_image},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
