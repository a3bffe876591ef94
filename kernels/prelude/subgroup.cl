// Sub-groups: runs of KA_SUBGROUP_SIZE items in the order of ka_local_index(). Only ka_exchange and
// ka_subgroup_barrier differ by device; all else is built on them.
#define KA_NUM_SUBGROUPS ((KA_GROUP_SIZE + KA_SUBGROUP_SIZE - 1) / KA_SUBGROUP_SIZE)
#define ka_num_subgroups() KA_NUM_SUBGROUPS

KA_INLINE int ka_lane(void) {
  return (uint)ka_local_index() % KA_SUBGROUP_SIZE;
}

KA_INLINE int ka_subgroup_id(void) {
  return KA_NUM_SUBGROUPS == 1 ? 0 : (uint)ka_local_index() / KA_SUBGROUP_SIZE;
}

KA_INLINE int ka_subgroup_size(void) {
  const int last = KA_NUM_SUBGROUPS - 1;
  return ka_subgroup_id() == last ? KA_GROUP_SIZE - last * KA_SUBGROUP_SIZE : KA_SUBGROUP_SIZE;
}

// ka_exchange gives each item the bits of a lane that exists. Only `wide` values need all 64.
#if KA_SHUFFLE_PTX

#define KA_SLOTS KA_NUM_SUBGROUPS

// A sub-group narrower than a warp is a segment of one.
KA_INLINE uint ka_first_warp_lane(void) {
  return (uint)ka_local_index() % 32 - ka_lane();
}

KA_INLINE uint ka_warp_mask(void) {
  return 0xffffffffu >> (32 - ka_subgroup_size()) << ka_first_warp_lane();
}

KA_INLINE uint ka_exchange_word(uint word, int lane) {
  __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, %2;"
                   : "+r"(word)
                   : "r"(ka_first_warp_lane() + lane), "r"(ka_warp_mask()));
  return word;
}

KA_INLINE void ka_subgroup_barrier(void) {
  __asm__ volatile("bar.warp.sync %0;" : : "r"(ka_warp_mask()) : "memory");
}

#elif KA_SHUFFLE_EXTENSION

#define KA_SLOTS KA_NUM_SUBGROUPS
#define ka_exchange_word(word, lane) sub_group_shuffle((uint)(word), lane)
#define ka_subgroup_barrier() sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#else

#define KA_SLOTS (KA_GROUP_SIZE + KA_NUM_SUBGROUPS)
#define ka_subgroup_barrier() ka_barrier()

#endif

KA_INLINE ulong ka_exchange(KA_CONTEXT, ulong bits, int lane, bool wide) {
#if KA_SHUFFLE_EMULATED
  // Without `volatile`, PoCL 7 may repeat the load after the second barrier.
  volatile local ulong *slots = ka_context->slots;
  slots[ka_local_index()] = bits;
  barrier(CLK_LOCAL_MEM_FENCE);
  bits = slots[ka_subgroup_id() * KA_SUBGROUP_SIZE + lane];
  barrier(CLK_LOCAL_MEM_FENCE);
  return bits;
#else
  const ulong low = ka_exchange_word(bits, lane);
  return wide ? (ulong)ka_exchange_word(bits >> 32, lane) << 32 | low : low;
#endif
}

#if KA_FP64
#define KA_FOR_DOUBLE(define) define(double, ulong, -INFINITY, INFINITY)
#else
#define KA_FOR_DOUBLE(define)
#endif

#if KA_HALF
#define KA_FOR_HALF(define) define(ka_half, ushort, -INFINITY, INFINITY)
#else
#define KA_FOR_HALF(define)
#endif

// clang-format off
// Calls define(type, unsigned type of the same size, least value, greatest value).
#define KA_FOR_EACH_TYPE(define)                                                                   \
  define(char, uchar, CHAR_MIN, CHAR_MAX)    define(uchar, uchar, 0, UCHAR_MAX)                    \
  define(short, ushort, SHRT_MIN, SHRT_MAX)  define(ushort, ushort, 0, USHRT_MAX)                  \
  define(int, uint, INT_MIN, INT_MAX)        define(uint, uint, 0, UINT_MAX)                       \
  define(long, ulong, LONG_MIN, LONG_MAX)    define(ulong, ulong, 0, ULONG_MAX)                    \
  define(float, uint, -INFINITY, INFINITY)   KA_FOR_DOUBLE(define)  KA_FOR_HALF(define)
// clang-format on

#define KA_DEFINE_SHUFFLE(T, BITS, LEAST, GREATEST)                                                \
  KA_OVERLOAD T ka_shuffle(KA_CONTEXT, T value, int lane) {                                        \
    union {                                                                                        \
      T value;                                                                                     \
      BITS bits;                                                                                   \
    } both = {value};                                                                              \
    const int source = (uint)lane < (uint)ka_subgroup_size() ? lane : ka_lane();                   \
    both.bits = ka_exchange(ka_context, both.bits, source, sizeof(T) > 4);                         \
    return both.value;                                                                             \
  }
KA_FOR_EACH_TYPE(KA_DEFINE_SHUFFLE)

#define ka_shfl(value, lane) ka_shuffle(ka_context, value, lane)
#define ka_shfl_down(value, n) ka_shfl(value, ka_lane() + (n))
#define ka_shfl_up(value, n) ka_shfl(value, ka_lane() - (n))
#define ka_shfl_xor(value, mask) ka_shfl(value, ka_lane() ^ (mask))
