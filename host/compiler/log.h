// Reading the errors out of a driver's build log. All known drivers are built on clang, but PoCL
// puts "error:" before the place, and the others after it.
#pragma once

#include <stdbool.h>

// The most errors of one build that are worth showing.
enum { KA_SHOWN_ERRORS = 5 };

typedef struct {
  char file[1024]; // empty if the error names no place
  int line;
  char message[1024];
} ka_diagnostic;

// Finds the next error and moves `log` past it.
bool ka_log_next_error(const char **log, ka_diagnostic *diagnostic);
