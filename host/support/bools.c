#include "support/bools.h"

#include <string.h>

typedef int8_t block __attribute__((vector_size(16), aligned(1), may_alias));

static void settle_run(uint8_t *to, const uint8_t *from, size_t count) {
  size_t i = 0;
  for (; i + sizeof(block) <= count; i += sizeof(block))
    *(block *)(to + i) = (block)(*(const block *)(from + i) != 0) & 1;
  for (; i < count; i++) to[i] = from[i] != 0;
}

static void settle_fields(const ka_dtype *dtype, uint8_t *first, size_t step, size_t count) {
  for (int i = 0; i < dtype->field_count; i++)
    settle_fields(dtype->fields[i].dtype, first + dtype->fields[i].offset, step, count);
  if (dtype->id != KA_BOOL) return;
  for (size_t i = 0; i < count; i++) first[i * step] = first[i * step] != 0;
}

void ka_settle_bools(const ka_dtype *dtype, void *to, const void *from, size_t count) {
  if (count == 0) return;
  if (dtype->id == KA_BOOL) {
    settle_run(to, from, count);
    return;
  }
  if (to != from) memcpy(to, from, count * dtype->size);
  settle_fields(dtype, to, dtype->size, count);
}
