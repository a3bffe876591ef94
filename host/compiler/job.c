#include "compiler/job.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 32 << 10, LONGEST_EXCERPT = 160 };

struct ka_block {
  struct ka_block *next;
  size_t used, size;
  alignas(max_align_t) char bytes[];
};

static _Noreturn void out_of_memory(ka_job *job) {
  ka_job_fail(job, (ka_place){0}, "out of memory while reading the kernel's source");
}

void *ka_job_alloc(ka_job *job, size_t bytes) {
  bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
  struct ka_block *block = job->blocks;
  if (!block || block->size - block->used < bytes) {
    size_t size = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
    block = calloc(1, sizeof *block + size);
    if (!block) out_of_memory(job);
    block->size = size;
    block->next = job->blocks;
    job->blocks = block;
  }
  block->used += bytes;
  return block->bytes + block->used - bytes;
}

char *ka_job_copy(ka_job *job, const char *text, size_t length) {
  return memcpy(ka_job_alloc(job, length + 1), text, length);
}

// A list's capacity is its count rounded up to a power of two, so it need not be stored.
void *ka_job_grow(ka_job *job, void *items, int count, size_t item_bytes) {
  enum { SMALLEST = 4 };
  if (items && (count < SMALLEST || (count & (count - 1)))) return items;
  void *larger = ka_job_alloc(job, (count < SMALLEST ? SMALLEST : 2 * (size_t)count) * item_bytes);
  return items ? memcpy(larger, items, (size_t)count * item_bytes) : larger;
}

void ka_job_free(ka_job *job) {
  while (job->blocks) {
    struct ka_block *next = job->blocks->next;
    free(job->blocks);
    job->blocks = next;
  }
  ka_text_free(&job->buffer);
}

ka_text *ka_job_buffer(ka_job *job) {
  job->buffer.length = 0;
  ka_text_put(&job->buffer, "");
  return &job->buffer;
}

const char *ka_job_buffered(ka_job *job) {
  if (job->buffer.failed) out_of_memory(job);
  return job->buffer.data;
}

void ka_place_describe(ka_place place, const char *message, ka_text *text) {
  if (!place.file) {
    ka_text_put(text, message);
    return;
  }
  int number = place.file->first_line + place.line - 1;
  ka_text_format(text, "%s:%d: %s", place.file->name, number, message);
  const char *line = place.file->text;
  for (int n = 1; line && n < place.line; n++) {
    line = strchr(line, '\n');
    if (line) line++;
  }
  if (!line) return;
  size_t length = strcspn(line, "\r\n");
  ka_text_format(text, "\n%5d | %.*s", number,
                 length < LONGEST_EXCERPT ? (int)length : LONGEST_EXCERPT, line);
}

static void set_error(ka_place place, ka_error *error, const char *format, va_list arguments) {
  char message[sizeof error->message];
  vsnprintf(message, sizeof message, format, arguments);
  ka_text text = {0};
  ka_place_describe(place, message, &text);
  ka_error_set(error, "%s", text.failed ? message : text.data);
  ka_text_free(&text);
}

bool ka_place_fail(ka_place place, ka_error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  set_error(place, error, format, arguments);
  va_end(arguments);
  return false;
}

void ka_job_fail(ka_job *job, ka_place place, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  set_error(place, job->error, format, arguments);
  va_end(arguments);
  longjmp(job->escape, 1);
}
