// Routines: library functions that are taped the second time that they meet the same likeness of
// arguments, and played from then on. lua/kalua/internal/routine.lua says what may be one.
#include "bind/routine.h"

#include "bind/array.h"
#include "bind/likeness.h"
#include "bind/value.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { SETS = 128, WAYS = 4, FUNCTION = lua_upvalueindex(1) };

// Where a result comes from, if not from the input at that position.
enum { MADE = -1, READ = -2 };

// Whether a tape suits other values of a number. A tied one would, had it differed from the rest.
typedef enum { FIXED, TIED, VARIES } __attribute__((packed)) freedom;

typedef struct {
  uint64_t hash, serial;
  ka_tape *tape; // NULL if such calls cannot be taped
  int result_count, results[KA_TAPE_RESULTS];
  freedom freedoms[KA_TAPE_NUMBERS];
  double numbers[KA_TAPE_NUMBERS];
  int length;
  uint64_t words[];
} memory;

typedef struct {
  memory *ways[WAYS];
  uint64_t seen[WAYS]; // the hashes of calls that have come once
  unsigned next_way, next_seen;
} set;

static set sets[SETS];

// The call that is being taped.
static struct {
  const ka_tape_inputs *inputs;
  freedom freedoms[KA_TAPE_NUMBERS];
  int depth; // of routines within it
} taping;

static bool is_same_number(const double *a, const double *b) {
  return memcmp((const char *)a, (const char *)b, sizeof *a) == 0; // -0 is not 0, and NaN is NaN
}

static bool is_alike(const memory *kept, const ka_likeness *likeness, uint64_t hash) {
  if (!kept || kept->hash != hash || kept->length != likeness->length) return false;
  for (int i = 0; i < kept->length; i++)
    if (kept->words[i] != likeness->words[i]) return false;
  return true;
}

static bool suits_numbers(const memory *kept, const ka_tape_inputs *inputs) {
  for (int i = 0; kept->tape && i < inputs->number_count; i++)
    if (kept->freedoms[i] != VARIES && !is_same_number(&kept->numbers[i], &inputs->numbers[i]))
      return false;
  return true;
}

// A call whose fixed numbers keep changing is not worth taping, so they count as soon as a tape has
// shown which they are.
static uint64_t hash_with_numbers(const memory *alike, const ka_tape_inputs *inputs) {
  uint64_t hash = alike->hash;
  for (int i = 0; i < inputs->number_count; i++)
    if (alike->freedoms[i] == FIXED) hash = XXH64(&inputs->numbers[i], sizeof(double), hash);
  return hash;
}

static bool is_seen_again(set *home, uint64_t hash) {
  for (int i = 0; i < WAYS; i++)
    if (home->seen[i] == hash) return true;
  home->seen[home->next_seen++ % WAYS] = hash;
  return false;
}

static void push_call(lua_State *L, int count) {
  luaL_checkstack(L, count + LUA_MINSTACK, "too many arguments");
  lua_pushvalue(L, FUNCTION);
  for (int index = 1; index <= count; index++) lua_pushvalue(L, index);
}

static int call_plainly(lua_State *L, int count) {
  lua_settop(L, count);
  lua_pushvalue(L, FUNCTION);
  lua_insert(L, 1);
  lua_call(L, count, LUA_MULTRET);
  return lua_gettop(L);
}

// If it raises, `depth` stays too high, which only leaves the outer call's numbers fixed.
static int call_within_taping(lua_State *L, int count) {
  taping.depth++;
  const int results = call_plainly(L, count);
  taping.depth--;
  return results;
}

// The collector does not count as running inside a finaliser.
static bool is_in_finaliser(void *L) {
  return !lua_gc(L, LUA_GCISRUNNING, 0);
}

static int source_of(lua_State *L, int index, const ka_tape_inputs *inputs) {
  const ka_array *array = ka_test_array(L, index);
  if (!array) return READ;
  for (int i = 0; i < inputs->array_count; i++)
    if (inputs->arrays[i] == array) return i;
  ka_tape_add_result(array);
  return MADE;
}

// A tape that reads an element gives just that, and any other gives arrays.
static bool gives_results(const ka_tape *tape, const memory *kept) {
  if (ka_tape_summarise(tape)->read) return kept->result_count == 1 && kept->results[0] == READ;
  for (int i = 0; i < kept->result_count; i++)
    if (kept->results[i] == READ) return false;
  return true;
}

// Ends the taping of a call whose results are on the stack from `first` on.
static void remember(lua_State *L, int first, const ka_likeness *likeness, uint64_t hash) {
  static uint64_t serial;
  memory made = {hash, ++serial, .result_count = lua_gettop(L) - first + 1};
  const bool fits = made.result_count <= KA_TAPE_RESULTS;
  for (int i = 0; fits && i < made.result_count; i++)
    made.results[i] = source_of(L, first + i, &likeness->inputs);
  ka_tape_state state;
  ka_tape *tape = ka_tape_end(&state);
  const size_t bytes = (size_t)likeness->length * sizeof *likeness->words;
  memory *kept = state == KA_TAPE_DISTURBED ? NULL : malloc(sizeof *kept + bytes);
  if (kept && state == KA_TAPE_SOUND && fits && gives_results(tape, &made))
    made.tape = tape;
  else
    ka_tape_free(tape);
  if (!kept) return;
  *kept = made;
  kept->length = likeness->length;
  memcpy(kept->words, likeness->words, bytes);
  memcpy(kept->freedoms, taping.freedoms, sizeof kept->freedoms);
  memcpy(kept->numbers, likeness->inputs.numbers,
         (size_t)likeness->inputs.number_count * sizeof *kept->numbers);
  set *home = &sets[hash % SETS];
  memory **way = &home->ways[home->next_way++ % WAYS];
  if (*way) ka_tape_free((*way)->tape);
  free(*way);
  *way = kept;
}

// A debug hook could do anything, and could not be told from the call itself.
static int record(lua_State *L, int count, const ka_likeness *likeness, uint64_t hash) {
  if (lua_gethook(L) || is_in_finaliser(L)) return call_plainly(L, count);
  const int first = lua_gettop(L) + 1;
  push_call(L, count);
  ka_tape_begin(&likeness->inputs, is_in_finaliser, L);
  if (!ka_recording) return call_plainly(L, count);
  memset(&taping, 0, sizeof taping);
  taping.inputs = &likeness->inputs;
  if (lua_pcall(L, count, LUA_MULTRET, 0) != 0) {
    ka_tape_free(ka_tape_end(&(ka_tape_state){0}));
    return lua_error(L);
  }
  remember(L, first, likeness, hash);
  return lua_gettop(L) - first + 1;
}

static bool are_live(const ka_tape_inputs *inputs) {
  for (int i = 0; i < inputs->array_count; i++)
    if (!inputs->arrays[i]->storage) return false;
  return true;
}

// Making the results' userdata may run finalisers, which may free inputs or displace the tape. So
// that comes first, from a copy, and nothing of Lua's runs while the tape plays.
static int play(lua_State *L, int count, const ka_likeness *likeness, memory *const *way) {
  const ka_tape_summary summary = *ka_tape_summarise((*way)->tape);
  const uint64_t serial = (*way)->serial;
  const int result_count = (*way)->result_count;
  int results[KA_TAPE_RESULTS];
  memcpy(results, (*way)->results, sizeof results);
  ka_array *made[KA_TAPE_RESULTS], **next = made;
  if (ka_tape_wants_collection((*way)->tape)) ka_collect_arrays(L, summary.device);
  for (int i = 0; i < result_count; i++) {
    if (results[i] == MADE) *next++ = ka_push_freed_array(L);
    if (results[i] >= 0) lua_pushvalue(L, likeness->places[results[i]]);
  }
  if ((*way)->serial != serial || !are_live(&likeness->inputs)) return call_plainly(L, count);
  ka_error error;
  const ka_tape_outcome outcome = ka_tape_play((*way)->tape, &likeness->inputs, made, &error);
  if (outcome == KA_TAPE_DECLINED) return call_plainly(L, count);
  if (outcome == KA_TAPE_FAILED) ka_raise(L, "%s", error.message);
  if (!summary.read) return result_count;
  _Alignas(8) char element[KA_MAX_ELEMENT];
  ka_push_element(L, summary.read, memcpy(element, summary.element, summary.read->size));
  return 1;
}

// Its second upvalue is a number that no other routine has had.
static int l_call(lua_State *L) {
  const int count = lua_gettop(L);
  if (ka_recording) return call_within_taping(L, count);
  ka_likeness likeness;
  if (!ka_likeness_of(L, (uint64_t)lua_tointeger(L, lua_upvalueindex(2)), &likeness))
    return call_plainly(L, count);
  const uint64_t hash = XXH3_64bits(likeness.words, (size_t)likeness.length * sizeof(uint64_t));
  set *home = &sets[hash % SETS];
  uint64_t sighting = hash;
  for (memory **way = home->ways; way < home->ways + WAYS; way++) {
    if (!is_alike(*way, &likeness, hash)) continue;
    if (suits_numbers(*way, &likeness.inputs))
      return (*way)->tape ? play(L, count, &likeness, way) : call_plainly(L, count);
    sighting = hash_with_numbers(*way, &likeness.inputs);
  }
  return is_seen_again(home, sighting) ? record(L, count, &likeness, hash) : call_plainly(L, count);
}

// (function) gives the routine.
static int l_routine(lua_State *L) {
  static lua_Integer made;
  luaL_checktype(L, 1, LUA_TFUNCTION);
  lua_settop(L, 1);
  lua_pushinteger(L, ++made);
  lua_pushcclosure(L, l_call, 2);
  return 1;
}

// (value) gives the value, or a mark that stands for it among a kernel's arguments. Equal numbers
// cannot be told apart, so they do not vary on this tape.
static int l_varying(lua_State *L) {
  lua_settop(L, 1);
  if (!ka_recording || taping.depth > 0 || lua_type(L, 1) != LUA_TNUMBER || is_in_finaliser(L))
    return 1;
  const double value = lua_tonumber(L, 1);
  int found = 0, matches = 0;
  for (int i = 0; i < taping.inputs->number_count; i++) {
    if (!is_same_number(&taping.inputs->numbers[i], &value)) continue;
    taping.freedoms[found = i] = TIED;
    matches++;
  }
  if (matches != 1) return 1;
  taping.freedoms[found] = VARIES;
  lua_pushlightuserdata(L, &taping.freedoms[found]);
  return 1;
}

int ka_take_varying(lua_State *L, int index) {
  const freedom *mark = lua_islightuserdata(L, index) ? lua_touserdata(L, index) : NULL;
  for (int i = 0; mark && i < taping.inputs->number_count; i++) {
    if (mark != &taping.freedoms[i]) continue;
    lua_pushnumber(L, taping.inputs->numbers[i]);
    lua_replace(L, index);
    return i + 1;
  }
  return 0;
}

void ka_bind_routine(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"routine", l_routine}, {"varying", l_varying}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
