/* What a loop over elements needs in order to be vectorized, in a build that runs on any CPU. */
#ifndef MPILUA_BASE_SIMD_H
#define MPILUA_BASE_SIMD_H

#include <stddef.h>
#include <stdint.h>

/* Compiles a function twice and lets the loader pick. A sanitized build does without, which halves
 * its compile time and has the tests cover the portable code as well. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__)
#define SIMD_CLONED __attribute__((target_clones("avx2", "default")))
#define BITS_CLONED                                                                                \
  __attribute__((target_clones("bmi2", "default"))) /* for shifts and wide products */
#else
#define SIMD_CLONED
#define BITS_CLONED
#endif

#define SIMD_UNROLLED _Pragma("GCC unroll 4")

/* A loop that reaches all over one array, while it streams through another, crowds out the
 * processor's own prefetching. It asks for the stream this many bytes ahead. */
enum { CACHE_LINE = 64, STREAM_AHEAD = 1024 };

/* Asks for the memory so many bytes on, which need not exist. */
static inline void simd_prefetch(const void *address, size_t ahead) {
  __builtin_prefetch((const void *)((uintptr_t)address + ahead));
}

/* Goes before a loop in which no iteration reads what another one writes. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#define SIMD_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define SIMD_INDEPENDENT _Pragma("GCC ivdep")
#endif

typedef union {
  double number;
  uint64_t bits;
} FloatBits;

/* AVX2 cannot convert between doubles and 64-bit integers. But adding this to a double below 2^51
 * rounds it to a whole number, which the low bits then spell out. */
#define FLOAT_SHIFT 0x1.8p52

/* For a typedef of elements that may lie at any address, as they do inside a message. */
#define SIMD_UNALIGNED __attribute__((aligned(1)))

/* Defines a Kernel (base/kernel.h). `result` is an expression of the operands `a` and `b`. */
#define KERNEL(name, Type, result)                                                                 \
  SIMD_CLONED static void name(void *out, const void *left, const void *right, size_t count) {     \
    typedef Type SIMD_UNALIGNED Element;                                                           \
    SIMD_INDEPENDENT                                                                               \
    for (size_t i = 0; i < count; i++) {                                                           \
      Type a = ((const Element *)left)[i];                                                         \
      Type b = ((const Element *)right)[i];                                                        \
      ((Element *)out)[i] = (result);                                                              \
    }                                                                                              \
  }

#endif
