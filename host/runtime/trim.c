// A file's last use is its access time, which the system keeps to the day, so a load does nothing.
#include "runtime/trim.h"

#include "support/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MOST_BYTES ((int64_t)1 << 30)
#define TRIMMED_BYTES (MOST_BYTES / 8 * 7) // so that the next files fit without another look

enum { KEY_DIGITS = 32, BLOCK_BYTES = 4096, STRAY_SECONDS = 24 * 60 * 60 };

typedef struct {
  char name[KEY_DIGITS + sizeof KA_CACHED_SUFFIX];
  time_t used;
  int64_t bytes;
} cached_file;

static int64_t on_disk(int64_t bytes) {
  return roundup(bytes, BLOCK_BYTES);
}

static bool is_cached_name(const char *name) {
  return strspn(name, "0123456789abcdef") == KEY_DIGITS &&
         strcmp(name + KEY_DIGITS, KA_CACHED_SUFFIX) == 0;
}

// Lists the cached files, and removes the drafts that killed writers left. A young draft may have
// a writer yet, perhaps on another machine.
static void survey(DIR *folder, ka_text *files) {
  for (const struct dirent *entry; (entry = readdir(folder));) {
    const char *name = entry->d_name;
    const bool is_cached = is_cached_name(name);
    struct stat status;
    if (!(is_cached || ka_is_draft_name(name)) ||
        fstatat(dirfd(folder), name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
      continue;
    if (is_cached) {
      cached_file file = {.used = MAX(status.st_atime, status.st_mtime),
                          .bytes = on_disk(status.st_size)};
      memcpy(file.name, name, sizeof file.name);
      ka_text_add(files, &file, sizeof file);
    } else if (status.st_mtime < time(NULL) - STRAY_SECONDS) {
      unlinkat(dirfd(folder), name, 0);
    }
  }
}

static int by_use(const void *a, const void *b) {
  const time_t first = ((const cached_file *)a)->used, second = ((const cached_file *)b)->used;
  return (first > second) - (first < second);
}

// Returns the total that is left. A file that another process removed first counts as removed.
static int64_t evict(DIR *folder, cached_file *files, size_t count, int64_t total) {
  for (size_t i = 0; i < count; i++) total += files[i].bytes;
  if (total <= MOST_BYTES || count == 0) return total;
  qsort(files, count, sizeof *files, by_use);
  for (size_t i = 0; i < count && total > TRIMMED_BYTES; i++) {
    unlinkat(dirfd(folder), files[i].name, 0);
    total -= files[i].bytes;
  }
  return total;
}

void ka_trim_for(const char *path, size_t bytes) {
  static int64_t room;
  const int64_t added = on_disk((int64_t)bytes);
  room -= added;
  DIR *folder = room < 0 ? opendir(path) : NULL;
  if (!folder) return;
  ka_text files = {0};
  survey(folder, &files);
  room = MOST_BYTES -
         evict(folder, (cached_file *)files.data, files.length / sizeof(cached_file), added);
  ka_text_free(&files);
  closedir(folder);
}
