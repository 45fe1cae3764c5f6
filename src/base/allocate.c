#include "base/allocate.h"

#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

void *allocate_large(size_t size) {
  if (size < HUGE_PAGE) return malloc(size ? size : 1);
  void *block = NULL;
  if (posix_memalign(&block, HUGE_PAGE, size) != 0) return NULL;
#ifdef MADV_HUGEPAGE
  madvise(block, size, MADV_HUGEPAGE);
#endif
  return block;
}
