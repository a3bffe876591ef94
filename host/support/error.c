#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void ka_error_set(ka_error *error, const char *format, ...) {
  char message[sizeof error->message];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  memcpy(error->message, message, strlen(message) + 1);
}
