// Errors as values. A function that can fail takes a ka_error last, and returns false or NULL
// once it has written the message.
#pragma once

#include <stdbool.h>

#define KA_PRINTF(format_at) __attribute__((format(printf, format_at, format_at + 1)))

typedef struct {
  char message[4096];
} ka_error;

// Writes the message. The old message may be one of the arguments.
void ka_error_set(ka_error *error, const char *format, ...) KA_PRINTF(2);

// ka_error_set as an expression that is false: `return KA_FAIL(error, ...)`.
#define KA_FAIL(...) (ka_error_set(__VA_ARGS__), ka_false())
static inline bool ka_false(void) {
  return false;
}
