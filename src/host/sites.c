#include "host/sites.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "core/support/fatal.h"

static Site *sites; /* with room for half as many as there are slots */
static size_t count;
static size_t *slots; /* a hash table of numbers plus one */
static size_t slot_count;

void sites_fill(Site *site, const char *call, const char *place) {
  memset(site, 0, sizeof *site);
  memcpy(site->name, call, strnlen(call, sizeof site->name - 1));
  memcpy(site->place, place, strnlen(place, sizeof site->place - 1));
}

static size_t *find_slot(const Site *site) {
  uint64_t hash = (unsigned char)site->name[0];
  for (const char *next = site->place; *next; next++) hash = hash * 33 + (unsigned char)*next;
  for (size_t i = (hash * 0x9E3779B97F4A7C15U) >> 32;; i++) {
    size_t *slot = &slots[i & (slot_count - 1)];
    if (!*slot || memcmp(&sites[*slot - 1], site, sizeof *site) == 0) return slot;
  }
}

static void grow(void) {
  slot_count = slot_count ? 2 * slot_count : 16;
  Site *larger = allocate_or_abort(slot_count / 2 * sizeof(Site));
  if (count) memcpy(larger, sites, count * sizeof(Site));
  free(sites);
  sites = larger;
  free(slots);
  slots = allocate_or_abort(slot_count * sizeof(size_t));
  for (size_t i = 0; i < count; i++) *find_slot(&sites[i]) = i + 1;
}

size_t sites_number(const Site *site) {
  if (count == slot_count / 2) grow();
  size_t *slot = find_slot(site);
  if (!*slot) {
    sites[count] = *site;
    *slot = ++count;
  }
  return *slot - 1;
}

const Site *sites_at(size_t number) {
  return &sites[number];
}
