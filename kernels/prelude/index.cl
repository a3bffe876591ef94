// Where an item is. Dimensions are in array order; one that the range lacks has a single item.
//
// A launch has one of three layouts:
//   swept   each work-item loops over a run of items, which cannot see their groups (sweep.cl);
//   direct  up to three dimensions are the hardware's own;
//   folded  groups are flat, and all dimensions but the last two share the hardware's third.
#define KA_LAST (KA_NDIMS - 1)
#define KA_HAS_DIM(d) ((d) >= 0 && (d) < KA_NDIMS)

#define ka_range(d) ka_range_of(ka_context, d)
#define ka_global(d) ka_global_of(ka_context, d)
#define ka_group(d) ka_group_of(ka_context, d)
#define ka_num_groups(d) ka_num_groups_of(ka_context, d)
#define ka_index() ka_index_of(ka_context)
#define ka_group_index() ka_group_index_of(ka_context)
#define ka_active() ka_active_of(ka_context)

KA_INLINE ka_int ka_range_of(KA_CONTEXT, int d) {
  return KA_HAS_DIM(d) ? ka_context->range[d] : 1;
}

KA_INLINE ka_int ka_num_groups_of(KA_CONTEXT, int d) {
  return ((ka_uint)ka_range(d) + (ka_uint)ka_group_size(d) - 1) / (ka_uint)ka_group_size(d);
}

// The items of a group that one step along `d` passes over.
KA_INLINE uint ka_local_stride(int d) {
  uint stride = 1;
#pragma unroll
  for (int later = 0; later < KA_NDIMS; later++)
    if (later > d) stride *= ka_group_size(later);
  return stride;
}

KA_INLINE ka_int ka_local(int d) {
  if (ka_group_size(d) == 1) return 0;
  if (KA_DIRECT) return get_local_id(KA_LAST - d);
  if (ka_group_size(d) == KA_GROUP_SIZE) return get_local_id(0);
  return (uint)get_local_id(0) / ka_local_stride(d) % (uint)ka_group_size(d);
}

KA_INLINE ka_int ka_local_index(void) {
  if (!KA_DIRECT) return get_local_id(0);
  ka_int index = 0;
#pragma unroll
  for (int d = 0; d < KA_NDIMS; d++) index = index * ka_group_size(d) + ka_local(d);
  return index;
}

KA_INLINE ka_int ka_group_of(KA_CONTEXT, int d) {
  if (!KA_HAS_DIM(d)) return 0;
  return KA_DIRECT ? (ka_int)get_group_id(KA_LAST - d) : ka_context->place[d];
}

KA_INLINE ka_int ka_global_of(KA_CONTEXT, int d) {
  if (!KA_HAS_DIM(d)) return 0;
  if (KA_SWEPT) return ka_context->place[d];
  return KA_DIRECT ? (ka_int)get_global_id(KA_LAST - d)
                   : ka_group(d) * ka_group_size(d) + ka_local(d);
}

KA_INLINE bool ka_active_of(KA_CONTEXT) {
  bool active = true;
#pragma unroll
  for (int d = 0; d < KA_NDIMS; d++) active &= ka_group_size(d) == 1 || ka_global(d) < ka_range(d);
  return active;
}

KA_INLINE ka_int ka_index_of(KA_CONTEXT) {
  if (KA_SWEPT) return ka_context->index;
  ka_int index = 0, count = 1;
#pragma unroll
  for (int d = 0; d < KA_NDIMS; d++) {
    index = index * ka_range(d) + ka_global(d);
    count *= ka_range(d);
  }
  return KA_RUNS_INACTIVE && KA_NDIMS > 1 && !ka_active() ? count : index;
}

KA_INLINE ka_int ka_group_index_of(KA_CONTEXT) {
  ka_int index = 0;
#pragma unroll
  for (int d = 0; d < KA_NDIMS; d++) index = index * ka_num_groups(d) + ka_group(d);
  return index;
}

// Finds the group of a folded launch, whose hardware groups start at x, y and z.
KA_INLINE void ka_unfold(ka_item *self, ka_int x, ka_int y, ka_int z) {
  ka_uint rest = z + get_group_id(2);
#pragma unroll
  for (int d = KA_LAST; d >= 0; d--) {
    if (d == KA_LAST) {
      self->place[d] = x + get_group_id(0);
    } else if (d == KA_LAST - 1) {
      self->place[d] = y + get_group_id(1);
    } else {
      const ka_uint count = ka_num_groups_of(self, d);
      self->place[d] = d == 0 ? rest : rest % count;
      rest /= count;
    }
  }
}

#define ka_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// A barrier that the compiler adds for PoCL 3. The marks around it, each unlike any other, keep the
// optimiser from merging those of two branches.
#define KA_MARK __asm__ volatile("" : : "i"(__COUNTER__));
#define KA_FENCE                                                                                   \
  KA_MARK ka_barrier();                                                                            \
  KA_MARK

// The compiler sends OpenCL's own queries here, so that they describe the range in any layout.
#define ka_get_work_dim() ((uint)KA_NDIMS)
#define ka_get_global_id(d) ((size_t)ka_global(KA_LAST - (int)(d)))
#define ka_get_global_size(d) ((size_t)ka_range(KA_LAST - (int)(d)))
#define ka_get_global_offset(d) ((size_t)0)
#define ka_get_local_id(d) ((size_t)ka_local(KA_LAST - (int)(d)))
#define ka_get_local_size(d) ((size_t)ka_group_size(KA_LAST - (int)(d)))
#define ka_get_group_id(d) ((size_t)ka_group(KA_LAST - (int)(d)))
#define ka_get_num_groups(d) ((size_t)ka_num_groups(KA_LAST - (int)(d)))
