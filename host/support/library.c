#include "support/library.h"

#include <dlfcn.h>
#include <string.h>

bool ka_library_load(const char *soname, const char *const *names, void **functions,
                     ka_error *error) {
  int count = 0;
  while (names[count]) count++;
  if (functions[count - 1]) return true;
  void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
  if (!library) return KA_FAIL(error, "%s; install the package that has %s", dlerror(), soname);
  for (int i = 0; i < count; i++) {
    void *function = dlsym(library, names[i]);
    if (!function) return KA_FAIL(error, "%s has no %s; install a newer one", soname, names[i]);
    memcpy(&functions[i], &function, sizeof function);
  }
  return true;
}
