// libFuzzer harness for the cache's files. The input is first a file found in the cache, then a
// binary that is stored there and damaged in places that the input chooses.
#include "runtime/cache.h"
#include "scratch_cache.h"
#include "support/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Two keys that share a folder, and their files.
static const ka_cache_key KEY = {0, 1}, OTHER_KEY = {0, 2};
static char path[PATH_MAX], other_path[PATH_MAX];

int LLVMFuzzerInitialize(int *count, char ***words);
int LLVMFuzzerInitialize(int *count, char ***words) {
  (void)count, (void)words;
  const char *folder = make_scratch_cache();
  snprintf(path, sizeof path, "%s/%032x.bin", folder, (unsigned)KEY.low);
  snprintf(other_path, sizeof other_path, "%s/%032x.bin", folder, (unsigned)OTHER_KEY.low);
  return 0;
}

static void plant(const char *where, const void *bytes, size_t count) {
  unlink(where);
  FILE *file = fopen(where, "wb");
  if (!file || fwrite(bytes, 1, count, file) != count || fclose(file) != 0) abort();
}

// Whether the key loads. It may only give a prefix of `bytes`, and then `length` is that prefix's.
static bool loads(ka_cache_key key, const void *bytes, size_t count, size_t *length) {
  ka_text binary = {0};
  const bool found = ka_cache_load(key, &binary);
  if (found && (binary.length > count || memcmp(binary.data, bytes, binary.length) != 0)) abort();
  *length = binary.length;
  ka_text_free(&binary);
  return found;
}

static void check_refused(ka_cache_key key, const char *where, const void *bytes, size_t count) {
  size_t length;
  plant(where, bytes, count);
  if (loads(key, bytes, count, &length)) abort();
}

// A stored file is refused under another name, made longer, or with a bit flipped.
static void check_damage(uint32_t choice) {
  ka_text file = {0};
  ka_error error;
  if (!ka_file_read(path, SIZE_MAX, &file, &error)) abort();
  const size_t place = choice / 8 % file.length;
  check_refused(OTHER_KEY, other_path, file.data, file.length);
  // The fuzzer learns checksums from comparisons, and can plant one where the file is cut.
  size_t length;
  plant(path, file.data, place);
  loads(KEY, file.data, place, &length);
  check_refused(KEY, path, file.data, file.length + 1);
  file.data[place] = (char)(file.data[place] ^ 1 << choice % 8);
  check_refused(KEY, path, file.data, file.length);
  ka_text_free(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  size_t length;
  plant(path, data, size);
  loads(KEY, data, size, &length);
  if (size == 0) return 0;

  unlink(path);
  ka_cache_store(KEY, data, size);
  if (!loads(KEY, data, size, &length) || length != size) abort();
  uint32_t choice = 0;
  memcpy(&choice, data, size < sizeof choice ? size : sizeof choice);
  check_damage(choice);
  return 0;
}
