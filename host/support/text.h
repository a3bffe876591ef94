// A growing string. Start from {0}. Running out of memory sets `failed` and drops what follows,
// so a writer checks once, at the end.
#pragma once

#include "support/error.h"

#include <stdarg.h>
#include <stddef.h>

typedef struct {
  char *data; // ends in a zero byte; NULL until something is added
  size_t length, capacity;
  bool failed;
} ka_text;

void ka_text_add(ka_text *text, const void *bytes, size_t count);
void ka_text_put(ka_text *text, const char *string);
void ka_text_format(ka_text *text, const char *format, ...) KA_PRINTF(2);
void ka_text_free(ka_text *text);

static inline const char *ka_text_string(const ka_text *text) {
  return text->data ? text->data : "";
}

// The candidate that `word` is most likely a misspelling of, or NULL. `candidates` ends in NULL.
const char *ka_nearest_word(const char *word, const char *const *candidates);
