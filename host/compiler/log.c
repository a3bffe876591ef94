#include "compiler/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Reads "file:line:column" from the start of `text`, and returns what follows it; else NULL.
static const char *read_place(const char *text, ka_diagnostic *diagnostic) {
  for (const char *colon = strchr(text, ':'); colon; colon = strchr(colon + 1, ':')) {
    size_t line = strspn(colon + 1, "0123456789");
    size_t column = line && colon[1 + line] == ':' ? strspn(colon + 2 + line, "0123456789") : 0;
    if (!column) continue;
    snprintf(diagnostic->file, sizeof diagnostic->file, "%.*s", (int)(colon - text), text);
    diagnostic->line = (int)strtol(colon + 1, NULL, 10);
    return colon + 2 + line + column;
  }
  return NULL;
}

// Takes out `noise` wherever it starts a word.
static void erase(char *message, const char *noise) {
  const size_t length = strlen(noise);
  for (char *at = message; (at = strstr(at, noise)); at++)
    if (at > message && strchr("' (", at[-1])) memmove(at, at + length, strlen(at + length) + 1);
}

static bool read_error(const char *line, ka_diagnostic *diagnostic) {
  static const char label[] = "error: ";
  *diagnostic = (ka_diagnostic){0};
  const char *message;
  if (strncmp(line, label, strlen(label)) == 0) {
    message = read_place(line + strlen(label), diagnostic);
    if (message && strncmp(message, " <Spelling=", 11) == 0) message = strstr(message, ">: ");
    message = message ? message + strspn(message, ">: ") : line + strlen(label);
  } else {
    message = read_place(line, diagnostic);
    if (!message || !(message = strstr(message, label))) return false;
    message += strlen(label);
  }
  // The condition of an assertion is often kalua's own, and its message says all.
  const char *own_words = strncmp(message, "static", 6) == 0 ? strstr(message, "': ") : NULL;
  snprintf(diagnostic->message, sizeof diagnostic->message, "%s",
           own_words ? own_words + 3 : message);
  erase(diagnostic->message, "_cl_"); // PoCL renames the built-in functions
  erase(diagnostic->message, "__private ");
  return true;
}

bool ka_log_next_error(const char **log, ka_diagnostic *diagnostic) {
  while (**log) {
    char line[4096];
    size_t length = strcspn(*log, "\n");
    snprintf(line, sizeof line, "%.*s", (int)(length < sizeof line ? length : sizeof line), *log);
    *log += length + ((*log)[length] == '\n');
    if (read_error(line, diagnostic)) return true;
  }
  return false;
}
