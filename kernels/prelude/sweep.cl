// The swept layout: one work-item runs a stretch of the range as a plain loop. It needs no mask and
// no division, suits any range with one compile, and is the loop that compilers vectorise best.

// LLVM uses half of AVX-512's width when it tunes for a processor that has it, so a user's sweep is
// tuned for one that has not. The library's kernels choose their widths themselves.
#ifdef __AVX512F__
#define KA_WIDEST_VECTORS __attribute__((target("tune=skylake"), min_vector_width(512)))
#else
#define KA_WIDEST_VECTORS
#endif
#define KA_FULL_VECTORS __attribute__((min_vector_width(8 * KA_VECTOR_BYTES)))

// Where the driver's machine code lies in this process, the host may run a stretch itself, by a
// plain call with the arguments in one block. A launch with no stretch asks for the address.
#if KA_CALLABLE
extern constant char ka_call_code __asm__("ka_call"); // OpenCL C has no pointers to functions
#define KA_APART __attribute__((noinline))
#define KA_KEEP __asm__ volatile(""); // a function with no effect would be dropped, address and all
#define KA_SLOT __attribute__((aligned(KA_SLOT_BYTES)))
#define KA_CALL_OR_TELL(...)                                                                       \
  const ka_block ka_packed = {__VA_ARGS__};                                                        \
  if (ka_stretch)                                                                                  \
    ka_call(&ka_packed, get_global_id(0));                                                         \
  else                                                                                             \
    *ka_address = (ulong)&ka_call_code;
#endif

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

// Moves to the start of a stretch, and returns its end.
KA_INLINE ka_int ka_begin_sweep(ka_item *self, size_t share, ka_int stretch) {
  ka_uint rest = self->index = share * stretch;
  ka_int count = 1;
#pragma unroll
  for (int d = KA_LAST; d >= 0; d--) {
    self->place[d] = d == 0 ? rest : rest % self->range[d];
    rest /= self->range[d];
    count *= self->range[d];
  }
  if (KA_ROW) self->place[KA_LAST] = 0; // the stretch is then whole rows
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

// The item that is `step` further along the row.
KA_INLINE ka_item ka_along(ka_item item, ka_int step) {
  item.index += step;
  item.place[KA_LAST] += step;
  return item;
}

// The compiler writes ka_probe, which tells whether an item's affine subscripts are all in bounds.
// The items that pass form one run. This finds most of it, working inwards from both ends of the
// row; two neighbours that pass show that no subscript steps far enough to wrap around.
#if KA_PROBES
#define KA_WITHIN(index, length) ((index) < (ulong)(length) && (index) <= INT_MAX)
#define KA_SIZE(x) __builtin_fabsf((float)(x))
#define KA_FITS_INT(bound) ((bound) < 2.1e9f) // with room for rounding
#define KA_PASSES(step)                                                                            \
  ({                                                                                               \
    const ka_item ka_probed = ka_along(ka_self, step);                                             \
    ka_probe(&ka_probed KA_ARGUMENTS);                                                             \
  })
#define KA_FIND_SURE_RUN                                                                           \
  const ka_int ka_middle = ka_count / 2;                                                           \
  ka_int ka_first = ka_count, ka_last = ka_count;                                                  \
  if (ka_count > 2 && ka_count <= INT_MAX && KA_PASSES(ka_middle) && KA_PASSES(ka_middle - 1)) {   \
    for (ka_first = 0; ka_first < ka_middle && !KA_PASSES(ka_first);) ka_first = 2 * ka_first + 1; \
    while (ka_last > ka_middle && !KA_PASSES(ka_last - 1)) ka_last -= ka_count - ka_last + 1;      \
    if (ka_first > ka_middle) ka_first = ka_middle;                                                \
    if (ka_last <= ka_middle) ka_last = ka_middle + 1;                                             \
  }
#else
#define KA_FIND_SURE_RUN const ka_int ka_first = 0, ka_last = ka_count;
#endif

#define KA_RUN_ITEM(sure)                                                                          \
  {                                                                                                \
    const ka_item ka_here = ka_along(ka_self, ka_step);                                            \
    ka_miss ka_missed = {0, 0};                                                                    \
    ka_body(&ka_here, &ka_missed, sure KA_ARGUMENTS);                                              \
    if (__builtin_expect(ka_missed.site, 0)) ka_least = ka_least_miss(ka_least, ka_missed);        \
  }

// A row may be short, and a loop that takes several vectors a turn would leave it all to scalars.
#if KA_NDIMS > 1
#define KA_ROW_HINT _Pragma("clang loop interleave_count(1)")
#else
#define KA_ROW_HINT
#endif

// Runs ka_body for each item of the stretch, one row at a time. The compiler defines KA_ARGUMENTS,
// each with a comma before it.
#define KA_SWEEP                                                                                   \
  const ka_int ka_end = ka_begin_sweep(&ka_self, ka_share, ka_stretch);                            \
  while (ka_self.index < ka_end) {                                                                 \
    const ka_int ka_row = ka_self.range[KA_LAST] - ka_self.place[KA_LAST];                         \
    const ka_int ka_rest = ka_end - ka_self.index;                                                 \
    const ka_int ka_count = KA_ROW ? KA_ROW : KA_NDIMS > 1 && ka_row < ka_rest ? ka_row : ka_rest; \
    KA_FIND_SURE_RUN                                                                               \
    KA_ROW_HINT                                                                                    \
    for (ka_int ka_step = ka_first; ka_step < ka_last; ka_step++) KA_RUN_ITEM(true)                \
    for (ka_int ka_step = 0; KA_PROBES && ka_step < ka_count; ka_step++) {                         \
      if (ka_step == ka_first) ka_step = ka_last;                                                  \
      if (ka_step < ka_count) KA_RUN_ITEM(false)                                                   \
    }                                                                                              \
    if (KA_NDIMS == 1) break;                                                                      \
    ka_self.index += ka_count;                                                                     \
    ka_next_row(&ka_self);                                                                         \
  }
