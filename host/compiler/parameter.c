#include "compiler/parameter.h"

#include <stdlib.h>
#include <string.h>

bool ka_ctype_named(const char *name, ka_ctype *type) {
  static const struct {
    const char *name;
    ka_type_id id;
  } others[] = {{"bool", KA_BOOL},     {"ka_half", KA_F16},  {"size_t", KA_U64},
                {"ptrdiff_t", KA_I64}, {"intptr_t", KA_I64}, {"uintptr_t", KA_U64}};
  size_t letters = strcspn(name, "123456789");
  char *rest;
  long width = name[letters] ? strtol(name + letters, &rest, 10) : 1;
  bool is_vector = width == 2 || width == 3 || width == 4 || width == 8 || width == 16;
  if (name[letters] && (*rest || !is_vector)) return false;
  const ka_dtype *found = NULL;
  for (const ka_dtype *dtype = &ka_dtypes[KA_I8]; dtype < &ka_dtypes[KA_STRUCT]; dtype++)
    if (strlen(dtype->c_name) == letters && strncmp(dtype->c_name, name, letters) == 0)
      found = dtype;
  for (size_t i = 0; i < sizeof others / sizeof *others; i++)
    if (strcmp(others[i].name, name) == 0) found = &ka_dtypes[others[i].id];
  if (!found) return false;
  type->base = KA_BASE_DTYPE;
  type->dtype = found;
  type->width = (int)width;
  return true;
}

bool ka_ctype_listed(const ka_dtype *const *types, const char *name, ka_ctype *type) {
  while (*types && strcmp((*types)->name, name) != 0) types++;
  if (!*types) return false;
  type->base = KA_BASE_DTYPE;
  type->dtype = *types;
  return true;
}
