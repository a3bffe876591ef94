#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_FILES "/proc/self/fd/"
#define DRAFT_NAME(process, attempt) ".kalua-" process "-" attempt ".tmp"

enum { MOST_LINKS = 40 };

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

// The length of the path's folder, with its last slash.
static int folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (int)(slash - path) + 1 : 0;
}

// Through a link, the file that it points to is the one written, even if it is not there yet.
static bool follow_links(char path[PATH_MAX]) {
  char target[PATH_MAX];
  for (int hops = 0; hops < MOST_LINKS; hops++) {
    const ssize_t length = readlink(path, target, sizeof target);
    if (length <= 0) return true;
    const int kept = *target == '/' ? 0 : folder_length(path);
    errno = ENAMETOOLONG;
    if (kept + length >= PATH_MAX) return false;
    snprintf(path + kept, (size_t)(PATH_MAX - kept), "%.*s", (int)length, target);
  }
  errno = ELOOP;
  return false;
}

bool ka_is_draft_name(const char *name) {
  return fnmatch(DRAFT_NAME("[0-9]*", "[0-9]*"), name, 0) == 0;
}

// Gives the draft a free name beside its path: to the open file, or else to a new one.
static bool name_draft(ka_draft *draft) {
  char self[32];
  snprintf(self, sizeof self, OWN_FILES "%d", draft->descriptor);
  for (unsigned attempt = 0;; attempt++) {
    char *name = draft->temporary;
    snprintf(name, sizeof draft->temporary, "%.*s" DRAFT_NAME("%ld", "%u"),
             folder_length(draft->path), draft->path, (long)getpid(), attempt);
    if (draft->descriptor < 0) {
      draft->descriptor = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
      if (draft->descriptor >= 0) return true;
    } else if (linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0) {
      return true;
    }
    *name = '\0';
    if (errno != EEXIST) return false;
  }
}

// Where the file system allows it the draft has no name until it is whole, so a kill leaves
// nothing.
static bool create_draft(ka_draft *draft) {
  char folder[PATH_MAX + 1];
  snprintf(folder, sizeof folder, "%.*s.", folder_length(draft->path), draft->path);
  if (access(OWN_FILES, X_OK) == 0)
    draft->descriptor = open(folder, O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);
  draft->is_nameless = draft->descriptor >= 0;
  return draft->is_nameless || name_draft(draft);
}

bool ka_draft_open(ka_draft *draft, const char *path, ka_error *error) {
  *draft = (ka_draft){.descriptor = -1};
  if (snprintf(draft->path, sizeof draft->path, "%s", path) >= (int)sizeof draft->path)
    return KA_FAIL(error, "the path %.60s... is too long", path);
  struct stat old;
  const bool exists = stat(path, &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) { // a pipe or a device is written to, never replaced
    draft->descriptor = open(path, O_WRONLY | O_CLOEXEC);
    return draft->descriptor >= 0 || abandon(draft, error);
  }
  if ((exists && access(path, W_OK) != 0) || !follow_links(draft->path) || !create_draft(draft))
    return abandon(draft, error);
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
  if (draft->is_nameless && !name_draft(draft)) return abandon(draft, error);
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
