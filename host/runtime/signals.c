#include "runtime/signals.h"

#include <dlfcn.h>
#include <string.h>

void ka_signals_save(ka_signals *saved, bool hold) {
  for (int number = 1; number <= SIGSYS; number++) sigaction(number, NULL, &saved->actions[number]);
  sigset_t held;
  sigemptyset(&held);
  if (hold || saved->actions[SIGINT].sa_handler != SIG_DFL) sigaddset(&held, SIGINT);
  pthread_sigmask(SIG_BLOCK, &held, &saved->mask);
}

static bool belongs_to_pocl(const struct sigaction *action) {
  Dl_info place;
  return dladdr((void *)action->sa_sigaction, &place) && strstr(place.dli_fname, "libpocl");
}

void ka_signals_restore(const ka_signals *saved) {
  for (int number = 1; number <= SIGSYS; number++) {
    struct sigaction now;
    if (sigaction(number, NULL, &now) != 0) continue;
    if (now.sa_handler == saved->actions[number].sa_handler) continue;
    if (number == SIGFPE && belongs_to_pocl(&now)) continue;
    sigaction(number, &saved->actions[number], NULL);
  }
  pthread_sigmask(SIG_SETMASK, &saved->mask, NULL);
}
