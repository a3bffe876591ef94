// Atomics on global and local memory. Each returns the value that was there before.

#define KA_DEFINE_ATOMIC(SPACE, T, name, builtin)                                                  \
  KA_OVERLOAD T ka_atomic_##name(volatile SPACE T *target, T value) {                              \
    return builtin(target, value);                                                                 \
  }

// OpenCL spells the 32-bit functions atomic_* and the 64-bit ones atom_*.
#define KA_DEFINE_INTEGER_ATOMICS(SPACE, T, prefix)                                                \
  KA_DEFINE_ATOMIC(SPACE, T, add, prefix##_add)                                                    \
  KA_DEFINE_ATOMIC(SPACE, T, min, prefix##_min)                                                    \
  KA_DEFINE_ATOMIC(SPACE, T, max, prefix##_max)                                                    \
  KA_DEFINE_ATOMIC(SPACE, T, and, prefix##_and)                                                    \
  KA_DEFINE_ATOMIC(SPACE, T, or, prefix##_or)                                                      \
  KA_DEFINE_ATOMIC(SPACE, T, xor, prefix##_xor)                                                    \
  KA_DEFINE_ATOMIC(SPACE, T, exchange, prefix##_xchg)                                              \
  KA_OVERLOAD T ka_atomic_cas(volatile SPACE T *target, T expected, T value) {                     \
    return prefix##_cmpxchg(target, expected, value);                                              \
  }

// Floats are compared by their bits, or a NaN would never match. The first guess is zero, not a
// plain read, which would race; a wrong guess only fetches the value.
#define KA_DEFINE_FLOAT_UPDATE(SPACE, T, BITS, name, updated)                                      \
  KA_OVERLOAD T ka_atomic_##name(volatile SPACE T *target, T value) {                              \
    for (T old = 0;;) {                                                                            \
      const T seen = ka_atomic_cas(target, old, updated);                                          \
      if (as_##BITS(seen) == as_##BITS(old)) return old;                                           \
      old = seen;                                                                                  \
    }                                                                                              \
  }

#if KA_PTX
#define KA_DEFINE_FLOAT_ADD_global(T, BITS, type, register)                                        \
  KA_OVERLOAD T ka_atomic_add(volatile global T *target, T value) {                                \
    __asm__ volatile("atom.global.add." type " %0, [%1], %0;"                                      \
                     : "+" register(value)                                                         \
                     : "l"((ulong)target)                                                          \
                     : "memory");                                                                  \
    return value;                                                                                  \
  }
#else
#define KA_DEFINE_FLOAT_ADD_global(T, BITS, ...)                                                   \
  KA_DEFINE_FLOAT_UPDATE(global, T, BITS, add, old + value)
#endif
#define KA_DEFINE_FLOAT_ADD_local(T, BITS, ...)                                                    \
  KA_DEFINE_FLOAT_UPDATE(local, T, BITS, add, old + value)

#define KA_DEFINE_FLOAT_ATOMICS(SPACE, T, BITS, ...)                                               \
  KA_OVERLOAD T ka_atomic_exchange(volatile SPACE T *target, T value) {                            \
    return as_##T(ka_atomic_exchange((volatile SPACE BITS *)target, as_##BITS(value)));            \
  }                                                                                                \
  KA_OVERLOAD T ka_atomic_cas(volatile SPACE T *target, T expected, T value) {                     \
    return as_##T(                                                                                 \
        ka_atomic_cas((volatile SPACE BITS *)target, as_##BITS(expected), as_##BITS(value)));      \
  }                                                                                                \
  KA_DEFINE_FLOAT_ADD_##SPACE(T, BITS, __VA_ARGS__)                                                \
      KA_DEFINE_FLOAT_UPDATE(SPACE, T, BITS, min, old != old || old <= value ? old : value)        \
          KA_DEFINE_FLOAT_UPDATE(SPACE, T, BITS, max, old != old || old >= value ? old : value)

// clang-format off
#define KA_IN_BOTH_SPACES(define, ...) define(global, __VA_ARGS__) define(local, __VA_ARGS__)
// clang-format on

KA_IN_BOTH_SPACES(KA_DEFINE_INTEGER_ATOMICS, int, atomic)
KA_IN_BOTH_SPACES(KA_DEFINE_INTEGER_ATOMICS, uint, atomic)
KA_IN_BOTH_SPACES(KA_DEFINE_FLOAT_ATOMICS, float, uint, "f32", "f")

#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
KA_IN_BOTH_SPACES(KA_DEFINE_INTEGER_ATOMICS, long, atom)
KA_IN_BOTH_SPACES(KA_DEFINE_INTEGER_ATOMICS, ulong, atom)
#if KA_FP64
KA_IN_BOTH_SPACES(KA_DEFINE_FLOAT_ATOMICS, double, ulong, "f64", "d")
#endif
#endif
