/* What a loop over elements needs in order to be vectorized, in a build that runs on any CPU. */
#ifndef MPILUA_BASE_SIMD_H
#define MPILUA_BASE_SIMD_H

#include <stdint.h>

/* Compiles a function twice and lets the loader pick. A sanitized build does without, which halves
 * its compile time and has the tests cover the portable code as well. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__)
#define SIMD_CLONED __attribute__((target_clones("avx2", "default")))
#else
#define SIMD_CLONED
#endif

/* Goes before a loop in which no iteration reads what another one writes. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#define SIMD_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define SIMD_INDEPENDENT _Pragma("GCC ivdep")
#endif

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
