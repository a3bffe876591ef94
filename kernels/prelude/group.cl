// Reductions, scans and votes over a span, which is the sub-group or the whole work-group. Every
// item of the span must call, and every item gets its result.

// Constants, so that the choices below vanish when a call is inlined.
enum { KA_OP_add, KA_OP_mul, KA_OP_min, KA_OP_max };
enum { KA_SPAN_SUBGROUP, KA_SPAN_GROUP };

#define KA_DEFINE_COMBINE(T, BITS, LEAST, GREATEST)                                                \
  KA_OVERLOAD T ka_combine(int op, T a, T b) {                                                     \
    if (op == KA_OP_add) return a + b;                                                             \
    if (op == KA_OP_mul) return a * b;                                                             \
    return (a != a) | (op == KA_OP_min ? a <= b : a >= b) ? a : b;                                 \
  }                                                                                                \
  KA_OVERLOAD T ka_neutral(int op, T like) {                                                       \
    return op == KA_OP_add   ? (T)0                                                                \
           : op == KA_OP_mul ? (T)1                                                                \
           : op == KA_OP_min ? (T)GREATEST                                                         \
                             : (T)LEAST;                                                           \
  }                                                                                                \
  KA_OVERLOAD T ka_broadcast(KA_CONTEXT, T value, long from) {                                     \
    volatile local T *slot = (local T *)ka_context->slots;                                         \
    if (ka_local_index() == from) *slot = value;                                                   \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    if ((ulong)from < KA_GROUP_SIZE) value = *slot;                                                \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    return value;                                                                                  \
  }
KA_FOR_EACH_TYPE(KA_DEFINE_COMBINE)

#if KA_SHUFFLE_EMULATED && !KA_GPU

// On a CPU a barrier costs a pass over the group, and each emulated shuffle has two. So the items
// leave their values in the slots, and the first of each span does all the work in vector loops.
#define KA_SPAN_ID(span) ((span) == KA_SPAN_GROUP ? 0 : ka_subgroup_id())
#define KA_SPAN_SIZE(span) ((span) == KA_SPAN_GROUP ? KA_GROUP_SIZE : ka_subgroup_size())
#define KA_SPAN_PLACE(span) ((span) == KA_SPAN_GROUP ? ka_local_index() : ka_lane())

#define KA_DEFINE_COLLECTIVES(T, BITS, LEAST, GREATEST)                                            \
  KA_OVERLOAD T ka_reduce(KA_CONTEXT, int span, int op, T value) {                                 \
    local T *slots = (local T *)ka_context->slots;                                                 \
    local T *results = (local T *)(ka_context->slots + KA_GROUP_SIZE);                             \
    slots[ka_local_index()] = value;                                                               \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    if (KA_SPAN_PLACE(span) == 0) {                                                                \
      local T *values = slots + KA_SPAN_ID(span) * KA_SUBGROUP_SIZE;                               \
      for (int count = KA_SPAN_SIZE(span), kept; count > 1; count = kept) {                        \
        kept = (count + 1) / 2;                                                                    \
        for (int i = 0; i < count - kept; i++)                                                     \
          values[i] = ka_combine(op, values[i], values[i + kept]);                                 \
      }                                                                                            \
      results[KA_SPAN_ID(span)] = values[0];                                                       \
    }                                                                                              \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    return results[KA_SPAN_ID(span)];                                                              \
  }                                                                                                \
  KA_OVERLOAD T ka_scan(KA_CONTEXT, int span, int op, bool exclusive, T value) {                   \
    local T *slots = (local T *)ka_context->slots;                                                 \
    slots[ka_local_index()] = value;                                                               \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    if (KA_SPAN_PLACE(span) == 0) {                                                                \
      local T *values = slots + KA_SPAN_ID(span) * KA_SUBGROUP_SIZE;                               \
      T sum = values[0];                                                                           \
      if (exclusive) values[0] = ka_neutral(op, sum);                                              \
      for (int i = 1; i < KA_SPAN_SIZE(span); i++) {                                               \
        const T next = ka_combine(op, sum, values[i]);                                             \
        values[i] = exclusive ? sum : next;                                                        \
        sum = next;                                                                                \
      }                                                                                            \
    }                                                                                              \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    value = ((volatile local T *)slots)[ka_local_index()];                                         \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    return value;                                                                                  \
  }

#else

// Shuffles within each sub-group, then one exchange of the sub-groups' totals through the slots.
#define KA_DEFINE_COLLECTIVES(T, BITS, LEAST, GREATEST)                                            \
  /* Takes each sub-group's total from one lane, and combines the first `count` of them. */        \
  KA_OVERLOAD T ka_totals(KA_CONTEXT, int op, T total, int lane, int count) {                      \
    local T *slots = (local T *)ka_context->slots;                                                 \
    if (ka_lane() == lane) slots[ka_subgroup_id()] = total;                                        \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    total = slots[0];                                                                              \
    for (int i = 1; i < KA_NUM_SUBGROUPS; i++)                                                     \
      total = i < count ? ka_combine(op, total, slots[i]) : total;                                 \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    return total;                                                                                  \
  }                                                                                                \
  KA_OVERLOAD T ka_reduce(KA_CONTEXT, int span, int op, T value) {                                 \
    for (int step = KA_SUBGROUP_SIZE / 2; step > 0; step /= 2) {                                   \
      const T other = ka_shfl_xor(value, step);                                                    \
      value = (ka_lane() ^ step) < ka_subgroup_size() ? ka_combine(op, value, other) : value;      \
    }                                                                                              \
    if (span == KA_SPAN_SUBGROUP || KA_NUM_SUBGROUPS == 1) return ka_shfl(value, 0);               \
    return ka_totals(ka_context, op, value, 0, KA_NUM_SUBGROUPS);                                  \
  }                                                                                                \
  KA_OVERLOAD T ka_scan(KA_CONTEXT, int span, int op, bool exclusive, T value) {                   \
    for (int step = 1; step < KA_SUBGROUP_SIZE; step *= 2) {                                       \
      const T other = ka_shfl_up(value, step);                                                     \
      value = ka_lane() >= step ? ka_combine(op, other, value) : value;                            \
    }                                                                                              \
    const T total = value;                                                                         \
    if (exclusive) value = ka_shfl_up(value, 1);                                                   \
    const bool joins = span == KA_SPAN_GROUP && KA_NUM_SUBGROUPS > 1;                              \
    const int last = ka_subgroup_size() - 1, id = ka_subgroup_id();                                \
    const T before = joins ? ka_totals(ka_context, op, total, last, id) : total;                   \
    /* Before ka_totals, this test would become a 5-bit switch, which Oclgrind gets wrong. */      \
    if (exclusive && ka_lane() == 0) value = ka_neutral(op, value);                                \
    return joins && id > 0 ? ka_combine(op, before, value) : value;                                \
  }

#endif
KA_FOR_EACH_TYPE(KA_DEFINE_COLLECTIVES)

#define ka_group_reduce(op, value) ka_reduce(ka_context, KA_SPAN_GROUP, KA_OP_##op, value)
#define ka_group_scan(op, value) ka_scan(ka_context, KA_SPAN_GROUP, KA_OP_##op, false, value)
#define ka_group_scan_exclusive(op, value)                                                         \
  ka_scan(ka_context, KA_SPAN_GROUP, KA_OP_##op, true, value)
#define ka_group_broadcast(value, from) ka_broadcast(ka_context, value, from)
#define ka_subgroup_reduce(op, value) ka_reduce(ka_context, KA_SPAN_SUBGROUP, KA_OP_##op, value)
#define ka_subgroup_scan(op, value) ka_scan(ka_context, KA_SPAN_SUBGROUP, KA_OP_##op, false, value)

KA_INLINE ulong ka_ballot_of(KA_CONTEXT, bool vote) {
#if KA_SHUFFLE_PTX
  uint votes;
  __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }"
                   : "=r"(votes)
                   : "r"((uint)vote), "r"(ka_warp_mask()));
  return (votes & ka_warp_mask()) >> ka_first_warp_lane();
#else
  return ka_subgroup_reduce(add, (ulong)vote << ka_lane());
#endif
}

KA_INLINE bool ka_any_of(KA_CONTEXT, bool vote) {
  return KA_SHUFFLE_PTX ? ka_ballot_of(ka_context, vote) != 0 : ka_subgroup_reduce(max, (int)vote);
}

#define ka_ballot(vote) ka_ballot_of(ka_context, vote)
#define ka_any(vote) ka_any_of(ka_context, vote)
#define ka_all(vote) (!ka_any(!(vote)))
