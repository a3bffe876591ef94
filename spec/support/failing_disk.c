// Preloaded by cache_spec.lua: stops one step of writing a file in KALUA_CACHE_DIR, and names it on
// stderr. FAIL_STEP counts the steps from 1. With KILL set the process gets SIGKILL there, and
// otherwise the disk is full from there on. With NO_TMPFILE set, files cannot be nameless.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static bool in_cache(const char *path) {
  const char *folder = getenv("KALUA_CACHE_DIR");
  return folder && strncmp(path, folder, strlen(folder)) == 0;
}

static bool is_draft(int descriptor) {
  char link[32], path[PATH_MAX] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  return readlink(link, path, sizeof path - 1) > 0 && in_cache(path) &&
         (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

static bool fails(const char *name) {
  static long steps;
  const char *text = getenv("FAIL_STEP");
  const long chosen = text ? strtol(text, NULL, 10) : LONG_MAX;
  if (++steps < chosen) return false;
  if (steps == chosen) fprintf(stderr, "%s", name);
  if (getenv("KILL")) raise(SIGKILL);
  errno = ENOSPC;
  return true;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved
int open(const char *path, int flags, ...) {
  const bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
  if (!is_nameless && !(flags & O_CREAT)) return REAL(open)(path, flags);
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  if (is_nameless && getenv("NO_TMPFILE")) {
    errno = EOPNOTSUPP;
    return -1;
  }
  return in_cache(path) && fails("open") ? -1 : REAL(open)(path, flags, mode);
}

// A long write goes in two steps, so that it can be stopped in the middle.
ssize_t write(int descriptor, const void *bytes, size_t count) {
  static bool is_second_half;
  if (!is_draft(descriptor)) return REAL(write)(descriptor, bytes, count);
  if (fails("write")) return -1;
  is_second_half = !is_second_half && count > 1000;
  return REAL(write)(descriptor, bytes, is_second_half ? count / 2 : count);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
  if (in_cache(to) && fails("link")) return -1;
  return REAL(linkat)(from_folder, from, to_folder, to, flags);
}

// A network's file system may report a full disk only here.
int close(int descriptor) {
  const bool was_draft = is_draft(descriptor);
  const int closed = REAL(close)(descriptor);
  return was_draft && fails("close") ? -1 : closed;
}

int rename(const char *from, const char *to) {
  return in_cache(to) && fails("rename") ? -1 : REAL(rename)(from, to);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
