// Shared libraries that are opened on first use, because few runs need them and every run would
// pay for loading them.
#pragma once

#include "support/error.h"

// Fills `functions`, a pointer for each of `names` (which ends in NULL), unless that is done.
bool ka_library_load(const char *soname, const char *const *names, void **functions,
                     ka_error *error);

#define KA_LIBRARY_POINTER(name) __typeof__(name) *(name);
#define KA_LIBRARY_NAME(name) #name,

// Defines `library`, a struct of the functions that the X macro `FUNCTIONS` lists, and
// `bool load_<library>(ka_error *)`, which must succeed before any of them is called.
#define KA_LIBRARY(library, soname, FUNCTIONS)                                                     \
  static struct { FUNCTIONS(KA_LIBRARY_POINTER) }(library);                                        \
  static bool load_##library(ka_error *error) {                                                    \
    static const char *const names[] = {FUNCTIONS(KA_LIBRARY_NAME) NULL};                          \
    return ka_library_load(soname, names, (void **)&(library), error);                             \
  }
