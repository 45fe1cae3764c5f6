#include "base/checksum.h"

#include <string.h>

enum { STRIDE = 8 };

static const uint32_t reflected_polynomial = 0x82F63B78;

/* remainders[k][b] is what the byte b contributes when k more bytes follow it. */
static uint32_t remainders[STRIDE][256];

__attribute__((constructor)) static void fill_remainders(void) {
  for (uint32_t byte = 0; byte < 256; byte++) {
    uint32_t state = byte;
    for (int following = 0; following < STRIDE; following++) {
      for (int bit = 0; bit < 8; bit++)
        state = (state >> 1) ^ (state & 1 ? reflected_polynomial : 0);
      remainders[following][byte] = state;
    }
  }
}

uint32_t checksum_update_portably(uint32_t running, const void *data, size_t size) {
  const unsigned char *bytes = data;
  uint32_t state = ~running;
  for (; size >= STRIDE; size -= STRIDE, bytes += STRIDE) {
    uint64_t carried = state;
    state = 0;
    for (int i = 0; i < STRIDE; i++)
      state ^= remainders[STRIDE - 1 - i][(bytes[i] ^ (carried >> (8 * i))) & 0xFF];
  }
  for (size_t i = 0; i < size; i++) state = (state >> 8) ^ remainders[0][(state ^ bytes[i]) & 0xFF];
  return ~state;
}

#ifdef __x86_64__
__attribute__((target("sse4.2"))) static uint32_t
update_in_hardware(uint32_t running, const unsigned char *bytes, size_t size) {
  uint64_t state = ~running;
  for (; size >= STRIDE; size -= STRIDE, bytes += STRIDE) {
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    state = __builtin_ia32_crc32di(state, word);
  }
  return checksum_update_portably(~(uint32_t)state, bytes, size);
}
#endif

uint32_t checksum_update(uint32_t running, const void *data, size_t size) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) return update_in_hardware(running, data, size);
#endif
  return checksum_update_portably(running, data, size);
}
