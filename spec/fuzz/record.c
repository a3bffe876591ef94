// libFuzzer harness for the tuner's records. The input is stored with a right checksum, so that it
// reaches the parser, and then as a dropped candidate's reason. Its first byte counts the
// candidates.
#include "bind/bind.h"
#include "scratch_cache.h"

#include <lualib.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// libFuzzer sees no coverage of Lua, so the bytes 0 to 3 stand for words of the format.
static const char CHECK[] =
    "local core, record = require 'kalua.core', require 'kalua.internal.tune.record'\n"
    "local WORDS = { [0] = '0.25', '1e-7', 'dropped: ', '\\n' }\n"
    "local function is_time(x) return type(x) == 'number' and x >= 0 and x < math.huge end\n"
    "return function(input)\n"
    "  local candidates = {}\n"
    "  for i = 1, (input:byte() or 0) % 3 + 1 do candidates[i] = { name = 'N = ' .. i } end\n"
    "  local text = input:sub(2):gsub('[%z\\1-\\3]', function(c) return WORDS[c:byte()] end)\n"
    "  core.store_record('key', text)\n"
    "  local found = record.load('key', candidates)\n"
    "  if found then\n"
    "    assert(is_time(found.untuned) and #found == #candidates)\n"
    "    local timed = false\n"
    "    for _, one in ipairs(found) do\n"
    "      assert(is_time(one.seconds) ~= (type(one.reason) == 'string'))\n"
    "      timed = timed or one.seconds\n"
    "    end\n"
    "    assert(timed)\n"
    "  end\n"
    "  record.store('key', { untuned = 2, { reason = text }, { seconds = 1 } })\n"
    "  found = record.load('key', { {}, {} })\n"
    "  assert(found.untuned == 2 and found[1].reason and found[2].seconds == 1)\n"
    "end";

static lua_State *state;

static void insist(int status) {
  if (status == 0) return;
  fprintf(stderr, "%s\n", lua_tostring(state, -1));
  abort();
}

int LLVMFuzzerInitialize(int *count, char ***words);
int LLVMFuzzerInitialize(int *count, char ***words) {
  (void)count, (void)words;
  state = luaL_newstate();
  if (!state) abort();
  make_scratch_cache();
  luaL_openlibs(state);
  ka_preload(state);
  insist(luaL_loadbuffer(state, CHECK, strlen(CHECK), "=record.c") || lua_pcall(state, 0, 1, 0));
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  lua_pushvalue(state, -1);
  lua_pushlstring(state, (const char *)data, size);
  insist(lua_pcall(state, 1, 0, 0));
  return 0;
}
