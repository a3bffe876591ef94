// Bounds checks and assertions. The compiler puts these around the user's subscripts, and writes
// ka_len, ka_dim and ka_at out from the kernel's hidden arguments.

static void ka_report(global ka_fault *fault, uint tag, uint site, long index, long length) {
  if (atomic_cmpxchg(&fault->tag, 0, tag) != 0) return;
  fault->site = site;
  fault->index = index;
  fault->length = length;
}

#define KA_REPORT(site, index, length)                                                             \
  ka_report(ka_context->fault, ka_context->tag, site, index, length)

// What an item does about a fault. One that others wait for at a barrier must go on.
#if KA_SWEPT
#define KA_STOP(at, index, length)                                                                 \
  ka_missed->site = at;                                                                            \
  ka_missed->where = index;                                                                        \
  return
#elif KA_SINKS
#define KA_STOP(site, index, length) KA_REPORT(site, index, length)
#else
#define KA_STOP(site, index, length)                                                               \
  KA_REPORT(site, index, length);                                                                  \
  return
#endif

#if KA_SINKS
#define KA_DIVERT ka_sound = false
#else
#define KA_DIVERT
#endif

#define KA_CHECK(site, is_needed, length, ...)                                                     \
  ({                                                                                               \
    __auto_type ka_subscript = (__VA_ARGS__) | 0;                                                  \
    if ((is_needed) && (ulong)ka_subscript >= (ulong)(length)) {                                   \
      KA_DIVERT;                                                                                   \
      KA_STOP(site, ka_subscript, length);                                                         \
    }                                                                                              \
    ka_subscript;                                                                                  \
  })

// The head of `for (int k = A; k < B; k++)`, whose test also sets ka_covered if the subscript `k`
// needs no check on this turn. B may change; where it does not, the driver's compiler makes a copy
// of the loop that has no checks. A B of a wider type could let k wrap round, and so gains nothing.
#define KA_COUNTED_START(k) ka_counted_from = k, ka_covered = 0
#define KA_COUNTED_WITHIN(length) ka_room = (ulong)(length) < ka_room ? (length) : ka_room;
#define KA_COUNTED_TEST(k, limits, ...)                                                            \
  ({                                                                                               \
    const __auto_type ka_counted_to = (__VA_ARGS__);                                               \
    ulong ka_room = sizeof k < 8 ? INT_MAX : LONG_MAX;                                             \
    limits;                                                                                        \
    ka_covered = __builtin_types_compatible_p(__typeof__(k), __typeof__(k + ka_counted_to)) &      \
                 (ka_counted_from >= 0) & (ka_counted_to <= (__typeof__(k))ka_room);               \
    k < ka_counted_to;                                                                             \
  })

// The element that an access names, or the sink if one of its checks fails.
#define KA_OR_SINK(sink, ...)                                                                      \
  (*({                                                                                             \
    bool ka_sound = true;                                                                          \
    __auto_type ka_element = &(__VA_ARGS__);                                                       \
    ka_sound ? ka_element : (__typeof__(ka_element))(sink);                                        \
  }))

#define KA_GLOBAL_SINK ((global char *)ka_context->fault + KA_SINK_OFFSET)

#define KA_ASSERT(site, ...)                                                                       \
  ({                                                                                               \
    if (!(__VA_ARGS__)) {                                                                          \
      KA_STOP(site, 0, 0);                                                                         \
    }                                                                                              \
  })

#if KA_SINKS
// A value that decides whether a barrier is reached. If the group disagrees on it, that is a fault,
// and it is 0 for all.
KA_INLINE long ka_agreed(KA_CONTEXT, uint site, long value) {
  volatile local int *low = ka_context->votes, *high = low + 1, *split = low + 2;
  if (ka_local_index() == 0) *low = value, *high = value >> 32, *split = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (upsample(*high, (uint)*low) != value && atomic_xchg(split, 1) == 0) KA_REPORT(site, 0, 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  const long agreed = upsample(*high, (uint)*low) & (*split - 1L);
  barrier(CLK_LOCAL_MEM_FENCE);
  return agreed;
}
#define KA_AGREED_ENTRY(site, holds) ka_agreed(ka_context, site, !!holds)
#define KA_AGREED_EXIT(site, holds) !ka_agreed(ka_context, site, !holds)
#define KA_AGREED_CASE(site, value) (__typeof__(+value))ka_agreed(ka_context, site, value)
#endif

// A helper function cannot stop its item.
#define KA_ASSERT_IN_HELPER(site, ...) ((__VA_ARGS__) ? (void)0 : KA_REPORT(site, 0, 0))
