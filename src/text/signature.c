#include "text/signature.h"

#include <stdbool.h>
#include <string.h>

#define WIDE(encoding) "is " encoding "; convert it to UTF-8 first, as with iconv"
#define PACKED(format) "is compressed with " format "; unpack it first"
#define BYTES(literal) literal, sizeof(literal) - 1

typedef struct {
  const char *bytes; /* '?' stands for any byte */
  size_t size;
  const char *objection;
} Signature;

/* UTF-32's little-endian mark starts like UTF-16's, so it goes first. A bzip2 file opens with plain
 * letters, and is told by the number that starts its first block, or its end if it is empty. */
static const Signature signatures[] = {
    {BYTES("\xFF\xFE\0\0"), WIDE("UTF-32")},
    {BYTES("\0\0\xFE\xFF"), WIDE("UTF-32")},
    {BYTES("\xFF\xFE"), WIDE("UTF-16")},
    {BYTES("\xFE\xFF"), WIDE("UTF-16")},
    {BYTES("\x1F\x8B"), PACKED("gzip")},
    {BYTES("\x1F\x9D"), PACKED("compress")},
    {BYTES("BZh?\x31\x41\x59\x26\x53\x59"), PACKED("bzip2")},
    {BYTES("BZh?\x17\x72\x45\x38\x50\x90"), PACKED("bzip2")},
    {BYTES("\xFD\x37\x7A\x58\x5A\0"), PACKED("xz")},
    {BYTES("\x28\xB5\x2F\xFD"), PACKED("zstd")},
    {BYTES("\x04\x22\x4D\x18"), PACKED("lz4")},
    {BYTES("PK\3\4"), PACKED("zip")},
    {BYTES("7z\xBC\xAF\x27\x1C"), PACKED("7-Zip")},
};

static bool starts_with(const unsigned char *head, size_t size, const Signature *signature) {
  if (size < signature->size) return false;
  for (size_t i = 0; i < signature->size; i++)
    if (signature->bytes[i] != '?' && (unsigned char)signature->bytes[i] != head[i]) return false;
  return true;
}

/* Without a mark, UTF-16 shows in its Latin letters, digits and spaces: each has a zero byte, and
 * always on the same side. Text with a stray zero here and there has far fewer. */
static bool looks_like_utf16(const unsigned char *head, size_t size) {
  size_t zeros[2] = {0, 0};
  for (size_t i = 0; i < size; i++) zeros[i % 2] += head[i] == 0;
  size_t many = zeros[0] > zeros[1] ? zeros[0] : zeros[1];
  size_t few = zeros[0] + zeros[1] - many;
  return many >= 2 && many > size / 4 && few <= many / 8;
}

const char *signature_objection(const unsigned char *head, size_t size) {
  for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++)
    if (starts_with(head, size, &signatures[i])) return signatures[i].objection;
  return looks_like_utf16(head, size) ? WIDE("UTF-16") : NULL;
}

size_t signature_mark_length(const unsigned char *head, size_t size) {
  return size >= 3 && memcmp(head, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}
