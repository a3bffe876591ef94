// A turn is a lock on one byte of one file, so other programs build meanwhile, and a process that
// dies leaves nothing behind. Where the file cannot be locked, the build goes ahead without.
#include "runtime/turn.h"

#include "support/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

// The process ahead may have been suspended.
enum { PATIENCE_SECONDS = 30, POLL_MICROSECONDS = 500 };

// Returns false only if another process holds the byte.
static bool try_lock(int file, const struct flock *byte) {
  return file < 0 || fcntl(file, F_SETLK, byte) == 0 || (errno != EAGAIN && errno != EACCES);
}

int ka_turn_begin(const ka_traits *traits, ka_cache_key program) {
  char path[PATH_MAX];
  if (!traits->unguarded_cache ||
      snprintf(path, sizeof path, "%s/kalua.lock", traits->unguarded_cache) >= PATH_MAX)
    return -1;
  const int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  const struct flock byte = {.l_type = F_WRLCK, .l_start = (off_t)(program.low >> 33), .l_len = 1};
  static off_t given_up = -1;
  const double end = ka_seconds() + PATIENCE_SECONDS;
  while (!try_lock(file, &byte) && byte.l_start != given_up) {
    usleep(POLL_MICROSECONDS);
    if (ka_seconds() > end) given_up = byte.l_start;
  }
  return file;
}

void ka_turn_end(int turn) {
  if (turn >= 0) close(turn);
}
