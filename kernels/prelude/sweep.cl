// The swept layout: one work-item runs a stretch of the range as a plain loop. It needs no mask and
// no division, suits any range with one compile, and is the loop that compilers vectorise best.

typedef struct {
  long where;
  int site; // 0 if the item went well
} ka_miss;

// The loop keeps the least of its items' misses, each packed into one number: that is a reduction,
// which vectorises where a report from inside the loop would not.
#define KA_NO_MISS LONG_MAX
#define KA_MISS_SITE(packed) ((uint)((packed)&0xffff))
#define KA_MISS_INDEX(packed) ((packed) >> 16)

KA_INLINE long ka_least_miss(long least, ka_miss miss) {
  const long limit = (1L << 47) - 2;
  const long index = miss.where < -limit ? -limit : miss.where > limit ? limit : miss.where;
  const long packed = miss.site ? (long)((ulong)index << 16) | miss.site : KA_NO_MISS;
  return packed < least ? packed : least;
}

// Moves to the start of this work-item's stretch, and returns its end. Work-items count from 1.
KA_INLINE ka_int ka_begin_sweep(ka_item *self, ka_int stretch) {
  ka_uint rest = self->index = (get_global_id(0) - 1) * stretch;
  ka_int count = 1;
#pragma unroll
  for (int d = KA_LAST; d >= 0; d--) {
    self->place[d] = d == 0 ? rest : rest % self->range[d];
    rest /= self->range[d];
    count *= self->range[d];
  }
  return count - self->index < stretch ? count : self->index + stretch;
}

KA_INLINE void ka_next_row(ka_item *self) {
  bool carry = true;
  self->place[KA_LAST] = 0;
#pragma unroll
  for (int d = KA_LAST - 1; d >= 0; d--) {
    self->place[d] += carry;
    carry = self->place[d] == self->range[d];
    if (carry) self->place[d] = 0;
  }
}

// Runs ka_body(&item, &miss, ...) for each item of the stretch, one row at a time.
#define KA_SWEEP(least, ...)                                                                       \
  for (const ka_int ka_end = ka_begin_sweep(&ka_self, ka_stretch); ka_self.index < ka_end;) {      \
    const ka_int ka_row = ka_self.range[KA_LAST] - ka_self.place[KA_LAST];                         \
    const ka_int ka_rest = ka_end - ka_self.index;                                                 \
    const ka_int ka_count = KA_NDIMS > 1 && ka_row < ka_rest ? ka_row : ka_rest;                   \
    for (ka_int ka_step = 0; ka_step < ka_count; ka_step++) {                                      \
      ka_item ka_here = ka_self;                                                                   \
      ka_miss ka_missed = {0, 0};                                                                  \
      ka_here.index += ka_step;                                                                    \
      ka_here.place[KA_LAST] += ka_step;                                                           \
      ka_body(&ka_here, __VA_ARGS__);                                                              \
      least = ka_least_miss(least, ka_missed);                                                     \
    }                                                                                              \
    if (KA_NDIMS == 1) break;                                                                      \
    ka_self.index += ka_count;                                                                     \
    ka_next_row(&ka_self);                                                                         \
  }
