#include "formats/source.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool read_file(void *context, void *bytes, size_t count, ka_error *error) {
  for (char *next = bytes; count;) {
    ssize_t got = read(*(int *)context, next, count);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return KA_FAIL(error, "%s", got ? strerror(errno) : "it shrank while being read");
    next += got;
    count -= (size_t)got;
  }
  return true;
}

ka_byte_source ka_file_source(int *descriptor, uint64_t size) {
  return (ka_byte_source){read_file, descriptor, size};
}
