// What every stage of reading one source shares: its memory, its files, and one way to give up.
// A stage fails by jumping out; nothing is lost, since the job owns all that was allocated.
#pragma once

#include "support/text.h"

#include <setjmp.h>
#include <stdint.h>

#define KA_MAX_SOURCE_BYTES ((size_t)16 << 20) // of a source and its headers together
#define KA_MAX_TOKENS (4 << 20)                // read or made while macros expand
#define KA_MAX_INCLUDE_DEPTH 64
#define KA_MAX_NESTING 200 // of brackets, macro calls and function calls

typedef struct ka_file {
  const char *name;   // in messages
  const char *folder; // where its includes are looked for first; may be NULL
  const char *text;
  int first_line; // the number that its first line has in `name`
  bool embedded, once;
  struct ka_tokens *tokens;
  struct ka_file *next;
} ka_file;

typedef struct {
  const ka_file *file;
  int line; // within the file's text, from 1
} ka_place;

typedef struct {
  struct ka_block *blocks;
  struct ka_word **words;
  size_t word_count, word_slots;
  ka_file *files;
  size_t source_bytes;
  long token_count;
  ka_text buffer; // for short-lived strings
  jmp_buf escape;
  ka_error *error;
} ka_job;

// Zeroed memory that lasts as long as the job.
void *ka_job_alloc(ka_job *job, size_t bytes);
char *ka_job_copy(ka_job *job, const char *text, size_t length);
void ka_job_free(ka_job *job);

// Makes room for one more item in a list kept in the job's memory, and returns the list.
void *ka_job_grow(ka_job *job, void *items, int count, size_t item_bytes);
#define KA_APPEND(job, items, count, item)                                                         \
  ((items) = ka_job_grow(job, items, count, sizeof(__typeof__(item))), (items)[(count)++] = (item))

// The job's buffer, emptied; and what has been written to it since.
ka_text *ka_job_buffer(ka_job *job);
const char *ka_job_buffered(ka_job *job);

// Adds "file:line: message", then that line of the file.
void ka_place_describe(ka_place place, const char *message, ka_text *text);
bool ka_place_fail(ka_place place, ka_error *error, const char *format, ...) KA_PRINTF(3);
_Noreturn void ka_job_fail(ka_job *job, ka_place place, const char *format, ...) KA_PRINTF(3);
