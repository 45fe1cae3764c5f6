#include "codec/written.h"

/* Two addresses in one grain only cost a search in vain. */
enum { GRAIN = 16, GRAINS_PER_REGION = 8 * sizeof(size_t) };

void written_init(Written *written) {
  written->log = (Buffer){0};
  written->indexed = 0;
  seen_init(&written->regions);
  seen_init(&written->index);
}

static WrittenWhen append(Buffer *log, SeenEntry entry) {
  if (log->capacity - log->size < sizeof entry && !buffer_reserve(log, sizeof entry))
    return WRITTEN_NO_MEMORY;
  *(SeenEntry *)(void *)(log->data + log->size) = entry;
  log->size += sizeof entry;
  return WRITTEN_NOW;
}

__attribute__((noinline)) static WrittenWhen search(Written *written, uintptr_t address,
                                                    size_t *offset) {
  Seen *index = &written->index;
  if (!index->entries && !seen_reserve(index, 1)) return WRITTEN_NO_MEMORY;
  const SeenEntry *log = (const SeenEntry *)(void *)written->log.data;
  const SeenEntry *found = seen_find(index, address);
  while (found->address != address) {
    if (written->indexed == written->log.size / sizeof *log)
      return append(&written->log, (SeenEntry){address, *offset});
    if (index->room == 0 && !seen_reserve(index, 1)) return WRITTEN_NO_MEMORY;
    found = &log[written->indexed++];
    seen_fill(index, seen_find(index, found->address), found->address, found->offset);
  }
  *offset = found->offset;
  return WRITTEN_BEFORE;
}

WrittenWhen written_note(Written *written, uintptr_t address, size_t *offset) {
  Seen *regions = &written->regions;
  if (regions->room == 0 && !seen_reserve(regions, 1)) return WRITTEN_NO_MEMORY;
  uintptr_t grain = address / GRAIN, key = 1 + grain / GRAINS_PER_REGION;
  size_t bit = (size_t)1 << grain % GRAINS_PER_REGION;
  SeenEntry *region = seen_find(regions, key);
  if (!region->address) seen_fill(regions, region, key, 0);
  if (region->offset & bit) return search(written, address, offset);
  region->offset |= bit;
  return append(&written->log, (SeenEntry){address, *offset});
}

void written_free(Written *written) {
  buffer_free(&written->log);
  seen_free(&written->regions);
  seen_free(&written->index);
}
