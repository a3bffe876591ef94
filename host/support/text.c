#include "support/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(ka_text *text, size_t more) {
  if (text->failed) return false;
  size_t needed = text->length + more + 1;
  if (needed <= text->capacity) return true;
  size_t capacity = needed < 128 ? 256 : needed * 2;
  char *data = realloc(text->data, capacity);
  text->failed = !data;
  if (!data) return false;
  text->data = data;
  text->capacity = capacity;
  return true;
}

void ka_text_add(ka_text *text, const void *bytes, size_t count) {
  if (!reserve(text, count)) return;
  if (count) memcpy(text->data + text->length, bytes, count);
  text->length += count;
  text->data[text->length] = '\0';
}

void ka_text_put(ka_text *text, const char *string) {
  ka_text_add(text, string, strlen(string));
}

void ka_text_format(ka_text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int count = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  if (count < 0 || !reserve(text, (size_t)count)) return;
  va_start(arguments, format);
  text->length +=
      (size_t)vsnprintf(text->data + text->length, (size_t)count + 1, format, arguments);
  va_end(arguments);
}

void ka_text_free(ka_text *text) {
  free(text->data);
  *text = (ka_text){0};
}

enum { LONGEST_WORD = 64 };

static size_t edit_distance(const char *a, const char *b) {
  size_t columns = strnlen(b, LONGEST_WORD), rows = strnlen(a, LONGEST_WORD);
  size_t row[LONGEST_WORD + 1];
  for (size_t j = 0; j <= LONGEST_WORD; j++) row[j] = j;
  for (size_t i = 1; i <= rows; i++) {
    size_t diagonal = row[0];
    row[0] = i;
    for (size_t j = 1; j <= columns; j++) {
      bool same = tolower((unsigned char)a[i - 1]) == tolower((unsigned char)b[j - 1]);
      size_t best = diagonal + !same;
      if (row[j] + 1 < best) best = row[j] + 1;
      if (row[j - 1] + 1 < best) best = row[j - 1] + 1;
      diagonal = row[j];
      row[j] = best;
    }
  }
  return row[columns];
}

const char *ka_nearest_word(const char *word, const char *const *candidates) {
  const char *nearest = NULL;
  size_t best = strlen(word) / 2 + 2;
  for (; *candidates; candidates++) {
    size_t distance = edit_distance(word, *candidates);
    if (distance >= best) continue;
    best = distance;
    nearest = *candidates;
  }
  return nearest;
}
