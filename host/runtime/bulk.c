#include "runtime/bulk.h"
#include "runtime/crew.h"
#include "runtime/queue.h"

#include <string.h>
#include <sys/param.h>

// Less than this is over before another core could help.
enum { LEAST_PART = 256 << 10 };

typedef struct {
  char *to;
  const char *from;
  size_t bytes, part_bytes;
  size_t pattern_length; // 0 for a copy
  size_t row_bytes;
  int64_t to_step, from_step; // from one row to the next
} job;

static void repeat(char *data, size_t bytes, const char *pattern, size_t length) {
  if (length == 1) {
    memset(data, *pattern, bytes);
    return;
  }
  // The source of each copy is the start of the data, and stays small enough to stay cached.
  enum { LARGEST_SOURCE = 16 << 10 };
  memcpy(data, pattern, length);
  for (size_t done = length, source = length; done < bytes;) {
    size_t more = MIN(source, bytes - done);
    memcpy(data + done, data, more);
    done += more;
    if (done <= LARGEST_SOURCE) source = done;
  }
}

// `at` counts bytes as if the rows lay end to end.
static void copy(const job *whole, size_t at, size_t bytes) {
  int64_t row = (int64_t)(at / whole->row_bytes);
  for (size_t skipped = at % whole->row_bytes; bytes > 0; skipped = 0, row++) {
    const size_t piece = MIN(bytes, whole->row_bytes - skipped);
    memcpy(whole->to + row * whole->to_step + skipped,
           whole->from + row * whole->from_step + skipped, piece);
    bytes -= piece;
  }
}

static void do_part(const void *data, size_t part) {
  const job *whole = data;
  size_t at = part * whole->part_bytes, bytes = MIN(whole->part_bytes, whole->bytes - at);
  if (whole->pattern_length)
    repeat(whole->to + at, bytes, whole->from, whole->pattern_length);
  else
    copy(whole, at, bytes);
}

static void run(ka_device *device, job *whole) {
  size_t parts = MIN(whole->bytes / LEAST_PART, (size_t)device->compute_units);
  // While the main lane has work, its threads have the cores.
  if (parts < 2 || !ka_queue_idle(device)) {
    whole->part_bytes = whole->bytes;
    do_part(whole, 0);
    return;
  }
  whole->part_bytes = roundup(howmany(whole->bytes, parts), MAX(whole->pattern_length, 1));
  ka_crew_split(device, do_part, whole, (int)howmany(whole->bytes, whole->part_bytes));
}

void ka_bulk_copy(ka_device *device, void *to, const void *from, size_t bytes) {
  if (bytes < LEAST_PART)
    memcpy(to, from, bytes);
  else
    ka_bulk_copy_rows(device, to, 0, from, 0, bytes, 1);
}

void ka_bulk_copy_rows(ka_device *device, void *to, int64_t to_step, const void *from,
                       int64_t from_step, size_t bytes, size_t rows) {
  run(device, &(job){to, from, bytes * rows, .row_bytes = bytes, .to_step = to_step,
                     .from_step = from_step});
}

void ka_bulk_fill(ka_device *device, void *to, size_t bytes, const void *pattern, size_t length) {
  run(device,
      &(job){
          .to = to, .from = pattern, .bytes = bytes, .pattern_length = length, .row_bytes = bytes});
}
