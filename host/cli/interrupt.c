#include "cli/interrupt.h"

#include "runtime/queue.h"

#include <luajit.h>
#include <signal.h>
#include <string.h>

// Compiled loops never call hooks, but while LuaJIT profiles by line they poll a flag that SIGPROF
// sets, and leave for the interpreter. The interval is weeks, so only on_signal sends that signal.
#define POLLING_PROFILE "li2000000000"

static lua_State *state;
static volatile sig_atomic_t allowing, presses, flushed;

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

// Stays set until the prompt is back, so that a pcall in a loop cannot swallow the interruption.
// The library is left to finish or clean up, unless Ctrl-C is pressed again.
static void on_instruction(lua_State *L, lua_Debug *frame) {
  // A compiled function of the user's, called by the library, would never reach this hook.
  if (!flushed) luaJIT_setmode(L, 0, LUAJIT_MODE_ENGINE | LUAJIT_MODE_FLUSH);
  flushed = true;
  lua_getinfo(L, "S", frame);
  if (starts_with(frame->source, presses > 1 ? "@kalua/cli/" : "@kalua/")) return;
  presses = 1;
  lua_pushliteral(L, "interrupted");
  lua_error(L);
}

static void on_signal(int number) {
  (void)number;
  if (!allowing) return;
  presses = presses + 1;
  ka_queue_interrupt();
  lua_sethook(state, on_instruction, LUA_MASKCOUNT, 1);
  raise(SIGPROF);
}

static void ignore_sample(void *data, lua_State *L, int samples, int vm_state) {
  (void)data, (void)L, (void)samples, (void)vm_state;
}

void ka_interrupt_catch(lua_State *L) {
  state = L;
  signal(SIGPROF, SIG_IGN); // what is left if the user's own code stops the profiler
  luaJIT_profile_start(L, POLLING_PROFILE, ignore_sample, NULL);
  sigaction(SIGINT, &(struct sigaction){.sa_handler = on_signal}, NULL);
}

void ka_interrupt_allow(bool allowed) {
  allowing = allowed;
  ka_queue_allow_interrupts(allowed);
  if (lua_gethook(state) == on_instruction) lua_sethook(state, NULL, 0, 0);
  presses = 0;
  flushed = false;
}

void ka_interrupt_release(lua_State *L) {
  signal(SIGINT, SIG_DFL);
  luaJIT_profile_stop(L);
}
