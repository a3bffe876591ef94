#include "support/embedded.h"

#include <string.h>

const ka_embedded *ka_embedded_find(const char *name) {
  for (const ka_embedded *file = ka_embedded_files; file->name; file++)
    if (strcmp(file->name, name) == 0) return file;
  return NULL;
}
