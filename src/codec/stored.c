#include "codec/stored.h"

#include "base/checksum.h"
#include "codec/decoder.h"
#include "codec/encoder.h"

enum {
  VERSION = 1,
  VERSION_OFFSET = 8,
  SIZE_OFFSET = 9,
  LENGTH_BYTES = 8,
  OVERHEAD = STORED_HEADER_BYTES + STORED_CHECKSUM_BYTES
};

/* No text starts with the first byte, and a transfer that rewrites line ends spoils the last. */
static const unsigned char magic[VERSION_OFFSET] = {0x89, 'M', 'P', 'I', 'L', 'U', 'A', '\n'};

void stored_seal(unsigned char *envelope, size_t body_size) {
  memcpy(envelope, magic, sizeof magic);
  envelope[VERSION_OFFSET] = VERSION;
  format_write_fixed(envelope + SIZE_OFFSET, body_size, LENGTH_BYTES);
  size_t checked = STORED_HEADER_BYTES + body_size;
  format_write_fixed(envelope + checked, checksum_update(0, envelope, checked),
                     STORED_CHECKSUM_BYTES);
}

static void leave_room(lua_State *L, Buffer *buffer, size_t size) {
  if (!buffer_reserve(buffer, size)) decoder_fail(L, "not enough memory");
  buffer->size += size;
}

void stored_encode(lua_State *L, int index, Payload *scratch) {
  Buffer *head = &scratch->head;
  leave_room(L, head, STORED_HEADER_BYTES);
  encoder_run(L, index, scratch, SIZE_MAX, true);
  lua_pop(L, 1);
  leave_room(L, head, STORED_CHECKSUM_BYTES);
  stored_seal(head->data, head->size - OVERHEAD);
  lua_pushlstring(L, (const char *)head->data, head->size);
}

static void check_envelope(lua_State *L, const unsigned char *bytes, size_t size) {
  if (size == 0 || memcmp(bytes, magic, size < sizeof magic ? size : sizeof magic) != 0)
    decoder_fail(L, "the input is not an encoded value");
  if (size > VERSION_OFFSET && bytes[VERSION_OFFSET] != VERSION)
    decoder_fail(L, "the encoded value has format version %d, and this mpilua reads version %d",
                 bytes[VERSION_OFFSET], VERSION);
  uint64_t body_size = size < OVERHEAD ? 0 : format_read_fixed(bytes + SIZE_OFFSET, LENGTH_BYTES);
  if (size < OVERHEAD || body_size > size - OVERHEAD)
    decoder_fail(L, "the encoded value is cut short after %I bytes", (lua_Integer)size);
  size_t checked = STORED_HEADER_BYTES + body_size;
  if (format_read_fixed(bytes + checked, STORED_CHECKSUM_BYTES) !=
      checksum_update(0, bytes, checked))
    decoder_fail(L, "the encoded value is damaged: its checksum does not match");
  if (body_size < size - OVERHEAD)
    decoder_fail(L, "the encoded value ends at byte %I of %I", (lua_Integer)body_size + OVERHEAD,
                 (lua_Integer)size);
}

void stored_decode(lua_State *L, const void *data, size_t size, bool trusted) {
  const unsigned char *bytes = data;
  check_envelope(L, bytes, size);
  decoder_run(L, &(Source){.start = bytes,
                           .cursor = bytes + STORED_HEADER_BYTES,
                           .end = bytes + size - STORED_CHECKSUM_BYTES,
                           .trusted = trusted});
}
