/* Small blocks come from pages that each hold one size class and a free list; others from malloc.
 */
#include "host/heap.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/list.h"

enum {
  GRAIN = 16,
  CLASSES = 16,
  PAGE_BYTES = 32 << 10,
  CHUNK_BYTES = 1 << 20,
  MOST_SPARE_PAGES = 512
};

/* The sanitizer must see every block by itself. */
#ifdef __SANITIZE_ADDRESS__
enum { LARGEST_SMALL = 0 };
#else
enum { LARGEST_SMALL = GRAIN * CLASSES };
#endif

typedef struct FreeBlock {
  struct FreeBlock *next;
} FreeBlock;

/* Starts each page, which is aligned to its size. */
typedef struct {
  _Alignas(GRAIN) Link link; /* among the pages of its class that have room, or the spare ones */
  FreeBlock *free_blocks;
  uint32_t untouched; /* the offset from which no block has been handed out yet */
  uint32_t used;
} Page;

static Link with_room[CLASSES];
static Link spare = {&spare, &spare};
static size_t spare_count;
static char *unused_pages;
static size_t unused_bytes;

static bool is_small(size_t size) {
  return size != 0 && size <= (size_t)LARGEST_SMALL;
}

static size_t class_of(size_t size) {
  return (size - 1) / GRAIN;
}

/* A large value needs buffers of about the same size each time. Left to itself, glibc gives them
 * back to the system, and faulting them in again takes a third of the time of a broadcast. These
 * are the thresholds that it would reach by itself after freeing a block of 32 MiB. */
static void keep_freed_blocks(void) {
#ifdef M_TRIM_THRESHOLD
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

static bool map_chunk(void) {
  if (!unused_pages) keep_freed_blocks();
  char *chunk = mmap(NULL, CHUNK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (chunk == MAP_FAILED) return false;
  size_t skipped = -(uintptr_t)chunk % PAGE_BYTES;
  unused_pages = chunk + skipped;
  unused_bytes = CHUNK_BYTES - skipped;
  return true;
}

static Page *take_page(void) {
  if (spare_count) {
    Link *link = spare.previous;
    list_remove(link);
    spare_count--;
    return CONTAINER_OF(link, Page, link);
  }
  if (unused_bytes < PAGE_BYTES && !map_chunk()) return NULL;
  unused_bytes -= PAGE_BYTES;
  unused_pages += PAGE_BYTES;
  return (Page *)(void *)(unused_pages - PAGE_BYTES);
}

/* An empty page can serve any class. Past a few megabytes of them, memory goes back to the system,
 * all but the header's. */
__attribute__((noinline)) static void retire_page(Page *page) {
  enum { KEPT_BYTES = 4096 };
  list_remove(&page->link);
  if (spare_count++ < MOST_SPARE_PAGES) {
    list_append(&spare, &page->link);
    return;
  }
  madvise((char *)page + KEPT_BYTES, PAGE_BYTES - KEPT_BYTES, MADV_DONTNEED);
  list_append(spare.next, &page->link);
}

static inline void *take_block(Page *page, size_t class) {
  uint32_t size = (uint32_t)(class + 1) * GRAIN;
  void *block = page->free_blocks;
  if (block) {
    page->free_blocks = page->free_blocks->next;
  } else {
    block = (char *)page + page->untouched;
    page->untouched += size;
  }
  page->used++;
  if (!page->free_blocks && page->untouched + size > PAGE_BYTES) list_remove(&page->link);
  return block;
}

/* The rare paths are kept out of line, so that the common ones save no registers. */
__attribute__((noinline)) static void *allocate_from_new_page(size_t class) {
  Page *page = take_page();
  if (!page) return NULL;
  *page = (Page){.untouched = sizeof(Page)};
  list_clear(&with_room[class]);
  list_append(&with_room[class], &page->link);
  return take_block(page, class);
}

static inline void *allocate_small(size_t class) {
  Link *pages = &with_room[class];
  if (!pages->next || list_is_empty(pages)) return allocate_from_new_page(class);
  return take_block(CONTAINER_OF(pages->next, Page, link), class);
}

static inline void free_small(FreeBlock *block, size_t class) {
  Page *page = (Page *)(void *)((char *)block - (uintptr_t)block % PAGE_BYTES);
  if (list_is_empty(&page->link)) list_append(&with_room[class], &page->link);
  block->next = page->free_blocks;
  page->free_blocks = block;
  if (--page->used == 0) retire_page(page);
}

static inline void *allocate(size_t size) {
  if (is_small(size)) return allocate_small(class_of(size));
  return size ? malloc(size) : NULL;
}

__attribute__((noinline)) static void *resize(void *block, size_t old_size, size_t new_size) {
  bool was_small = is_small(old_size);
  if (!was_small && new_size > LARGEST_SMALL) return realloc(block, new_size);
  if (was_small && is_small(new_size) && class_of(old_size) == class_of(new_size)) return block;
  void *moved = allocate(new_size);
  if (new_size && !moved) return NULL;
  if (moved) memcpy(moved, block, old_size < new_size ? old_size : new_size);
  if (was_small)
    free_small(block, class_of(old_size));
  else
    free(block);
  return moved;
}

void *heap_reallocate(void *unused, void *block, size_t old_size, size_t new_size) {
  (void)unused;
  if (!block) return allocate(new_size);
  if (new_size || !is_small(old_size)) return resize(block, old_size, new_size);
  free_small(block, class_of(old_size));
  return NULL;
}
