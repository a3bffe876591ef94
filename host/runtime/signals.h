// The LLVM inside a CPU driver takes over a dozen signals when it starts. Its handlers run once
// and then remove every handler, so they are put back as the host had them.
#pragma once

#include <signal.h>
#include <stdbool.h>

typedef struct {
  struct sigaction actions[SIGSYS + 1];
  sigset_t mask;
} ka_signals;

// With `hold`, Ctrl-C waits until the restore, and threads started meanwhile never receive it.
// It also waits whenever the host catches it: PoCL aborts if Ctrl-C kills the linker that it runs.
void ka_signals_save(ka_signals *saved, bool hold);

// PoCL's SIGFPE handler stays: it is what lets a kernel survive an integer division by zero.
void ka_signals_restore(const ka_signals *saved);
