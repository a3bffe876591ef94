#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_all(int descriptor, size_t limit, ka_text *text) {
  char block[16384];
  for (size_t total = 0;;) {
    ssize_t count = read(descriptor, block, sizeof block);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return false;
    ka_text_add(text, block, (size_t)count);
    total += (size_t)count;
    errno = text->failed ? ENOMEM : EFBIG;
    if (text->failed || total > limit) return false;
    if (count == 0) return true;
  }
}

bool ka_file_read(const char *path, size_t limit, ka_text *text, ka_error *error) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  bool whole = descriptor >= 0 && read_all(descriptor, limit, text);
  int cause = errno;
  if (descriptor >= 0) close(descriptor);
  if (whole) return true;
  if (cause == EFBIG)
    return KA_FAIL(error, "%s is larger than the limit of %zu bytes", path, limit);
  return KA_FAIL(error, "cannot read %s: %s", path, strerror(cause));
}

bool ka_make_folders(const char *path) {
  char folder[PATH_MAX];
  if (!*path || snprintf(folder, sizeof folder, "%s/", path) >= (int)sizeof folder) return false;
  for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    if (mkdir(folder, 0700) != 0 && errno != EEXIST) return false;
    *slash = '/';
  }
  return true;
}

static bool abandon(ka_draft *draft, ka_error *error) {
  ka_error_set(error, "cannot write %s: %s", draft->path, strerror(errno));
  ka_draft_discard(draft);
  return false;
}

bool ka_draft_open(ka_draft *draft, const char *path, ka_error *error) {
  draft->descriptor = -1;
  draft->temporary[0] = '\0';
  if (strlen(path) >= sizeof draft->path)
    return KA_FAIL(error, "the path %.60s... is too long", path);
  // Through a link, the file that it points to is the one replaced.
  if (!realpath(path, draft->path)) snprintf(draft->path, sizeof draft->path, "%s", path);
  struct stat old;
  bool exists = stat(draft->path, &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) { // a pipe or a device is written to, never replaced
    draft->descriptor = open(draft->path, O_WRONLY | O_CLOEXEC);
    return draft->descriptor >= 0 || abandon(draft, error);
  }
  const char *slash = strrchr(draft->path, '/');
  int folder = slash ? (int)(slash - draft->path) + 1 : 0;
  for (unsigned attempt = 0; draft->descriptor < 0; attempt++) {
    snprintf(draft->temporary, sizeof draft->temporary, "%.*s.kalua-%ld-%u.tmp", folder,
             draft->path, (long)getpid(), attempt);
    draft->descriptor = open(draft->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (draft->descriptor < 0 && errno != EEXIST) {
      draft->temporary[0] = '\0';
      return abandon(draft, error);
    }
  }
  if (exists) fchmod(draft->descriptor, old.st_mode & 0777);
  return true;
}

bool ka_draft_write(ka_draft *draft, const void *bytes, size_t count, ka_error *error) {
  for (const char *next = bytes; count;) {
    ssize_t written = write(draft->descriptor, next, count);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return abandon(draft, error);
    next += written;
    count -= (size_t)written;
  }
  return true;
}

bool ka_draft_commit(ka_draft *draft, ka_error *error) {
  int closed = close(draft->descriptor);
  draft->descriptor = -1;
  if (closed != 0) return abandon(draft, error);
  if (draft->temporary[0] && rename(draft->temporary, draft->path) != 0)
    return abandon(draft, error);
  draft->temporary[0] = '\0';
  return true;
}

void ka_draft_discard(ka_draft *draft) {
  if (draft->descriptor >= 0) close(draft->descriptor);
  if (draft->temporary[0]) unlink(draft->temporary);
  draft->descriptor = -1;
  draft->temporary[0] = '\0';
}
