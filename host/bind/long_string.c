// LuaJIT maps new memory for each long string, which costs ten times the copy. So from the first
// such string on, its allocator is wrapped in one that keeps a few blocks of the latest's size.
#include "bind/long_string.h"

#include "runtime/pages.h"

#include <sys/param.h>

enum { LONG_BYTES = 128 << 10, MOST_OWED_BYTES = 12 << 20, MOST_KEPT_BYTES = 128 << 20 };
enum { SPARES = MOST_OWED_BYTES / LONG_BYTES };

// Lua's heap, whose blocks are the only ones kept. It is of the first state to make a long string.
static struct {
  lua_Alloc allocate;
  void *heap;
  size_t wanted; // while a string is being made: its length
  size_t bytes;  // of each spare block
  size_t count;
  void *spares[SPARES];
} own;

static void *allocate_string(size_t bytes) {
  while (own.count > 0 && bytes != own.bytes)
    own.allocate(own.heap, own.spares[--own.count], own.bytes, 0);
  own.bytes = bytes;
  own.wanted = 0;
  if (own.count > 0) return own.spares[--own.count];
  void *data = own.allocate(own.heap, NULL, 0, bytes);
  if (data) ka_pages_prepare(data, bytes);
  return data;
}

static void *allocate(void *heap, void *old, size_t old_bytes, size_t bytes) {
  if (own.wanted && !old && bytes > own.wanted) return allocate_string(bytes);
  const bool is_kept = old && bytes == 0 && old_bytes == own.bytes && own.count < SPARES &&
                       (own.count + 1) * own.bytes <= MOST_KEPT_BYTES;
  if (!is_kept) return own.allocate(heap, old, old_bytes, bytes);
  own.spares[own.count++] = old;
  return NULL;
}

// Left alone, the collector takes one small step for a string of any length, and falls far behind.
static void pay_collector(lua_State *L, size_t bytes) {
  static size_t owed;
  if (owed + bytes >= MOST_OWED_BYTES && lua_gc(L, LUA_GCISRUNNING, 0)) {
    lua_gc(L, LUA_GCSTEP, (int)((owed + bytes) >> 10));
    owed = 0;
  }
  owed = MIN(owed + bytes, MOST_OWED_BYTES);
}

void ka_push_long_string(lua_State *L, const char *bytes, size_t count) {
  if (count >= LONG_BYTES) {
    pay_collector(L, count);
    if (!own.allocate) {
      own.allocate = lua_getallocf(L, &own.heap);
      lua_setallocf(L, allocate, own.heap);
    }
    own.wanted = count;
  }
  lua_pushlstring(L, bytes, count);
  own.wanted = 0;
}
