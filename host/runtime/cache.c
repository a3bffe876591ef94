// A file is the binary followed by its checksum: a damaged binary crashes PoCL.
#include "runtime/cache.h"

#include "runtime/trim.h"
#include "support/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define LARGEST_BINARY ((size_t)256 << 20)

static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

const char *ka_cache_folder(void) {
  static char folder[PATH_MAX];
  const char *own = variable("KALUA_CACHE_DIR"), *xdg = variable("XDG_CACHE_HOME"),
             *home = variable("HOME");
  if (own)
    snprintf(folder, sizeof folder, "%s", own);
  else if (xdg)
    snprintf(folder, sizeof folder, "%s/kalua", xdg);
  else if (home)
    snprintf(folder, sizeof folder, "%s/.cache/kalua", home);
  else
    return NULL;
  return ka_make_folders(folder) ? folder : NULL;
}

ka_cache_key ka_cache_key_of(const char *text, const char *circumstances) {
  XXH128_hash_t hash =
      XXH3_128bits_withSeed(text, strlen(text), XXH3_64bits(circumstances, strlen(circumstances)));
  return (ka_cache_key){hash.high64, hash.low64};
}

static bool find_path(const char *folder, ka_cache_key key, char path[PATH_MAX]) {
  return folder && snprintf(path, PATH_MAX, "%s/%016" PRIx64 "%016" PRIx64 KA_CACHED_SUFFIX, folder,
                            key.high, key.low) < PATH_MAX;
}

// Seeded with the key, so that a file under another's name fails too.
static uint64_t checksum(ka_cache_key key, const void *binary, size_t bytes) {
  return XXH3_64bits_withSeed(binary, bytes, key.low);
}

bool ka_cache_load(ka_cache_key key, ka_text *binary) {
  char path[PATH_MAX];
  ka_error ignored;
  uint64_t stored;
  if (!find_path(ka_cache_folder(), key, path) ||
      !ka_file_read(path, LARGEST_BINARY, binary, &ignored) || binary->length <= sizeof stored)
    return false;
  binary->length -= sizeof stored;
  memcpy(&stored, binary->data + binary->length, sizeof stored);
  return stored == checksum(key, binary->data, binary->length);
}

void ka_cache_store(ka_cache_key key, const void *binary, size_t bytes) {
  char path[PATH_MAX];
  ka_draft draft;
  ka_error ignored;
  uint64_t sum = checksum(key, binary, bytes);
  const char *folder = ka_cache_folder();
  if (!find_path(folder, key, path)) return;
  ka_trim_for(folder, bytes + sizeof sum);
  if (ka_draft_open(&draft, path, &ignored) && ka_draft_write(&draft, binary, bytes, &ignored) &&
      ka_draft_write(&draft, &sum, sizeof sum, &ignored))
    ka_draft_commit(&draft, &ignored);
}
