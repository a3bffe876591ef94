// Gives a harness a cache of its own in the working folder, until it exits.
#pragma once

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static char scratch_folder[] = "kalua-fuzz-XXXXXX";

static inline int remove_entry(const char *path, const struct stat *file, int kind,
                               struct FTW *place) {
  (void)file, (void)kind, (void)place;
  return remove(path);
}

static inline void remove_scratch_cache(void) {
  nftw(scratch_folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}

static inline const char *make_scratch_cache(void) {
  if (!mkdtemp(scratch_folder) || setenv("KALUA_CACHE_DIR", scratch_folder, 1) != 0 ||
      atexit(remove_scratch_cache) != 0)
    abort();
  return scratch_folder;
}
