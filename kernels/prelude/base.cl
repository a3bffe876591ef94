// What the rest of the prelude is written with. The host has defined the launch's constants above.
#define KA_INLINE static inline __attribute__((always_inline))
#define KA_OVERLOAD KA_INLINE __attribute__((overloadable))

// C only warns of these, though an atomic or a helper would then take shorts for ints.
#pragma clang diagnostic error "-Wincompatible-pointer-types"
#pragma clang diagnostic error "-Wint-conversion"
#pragma clang diagnostic ignored "-Wincompatible-pointer-types-discards-qualifiers"

// The first fault of a device since the last wait. The sink for bad accesses follows it.
typedef struct {
  uint tag, site;
  long index, length;
} ka_fault;

// What the prelude needs to know of the running item. Unused fields cost nothing.
typedef struct {
  ka_int range[KA_NDIMS];
  ka_int place[KA_NDIMS]; // swept: the item's coordinates; folded: its group's
  ka_int index;           // swept only
  global ka_fault *fault;
  uint tag;           // tells the host which kernel a fault comes from
  local ulong *slots; // where collectives exchange values
  local int *votes;   // where a group compares a condition
} ka_item;

#define KA_CONTEXT const ka_item *ka_context

// An argument of a maths function or of printf: as it is, or as a float if it is a half.
#define KA_WIDEN(...)                                                                              \
  ({                                                                                               \
    __auto_type ka_narrow = (__VA_ARGS__);                                                         \
    (__typeof__(_Generic(ka_narrow, ka_half : 0.0f, default : ka_narrow)))ka_narrow;               \
  })
