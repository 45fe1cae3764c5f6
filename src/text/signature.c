#include "text/signature.h"

#include <ctype.h>
#include <string.h>

#define WIDE(encoding) "is " encoding "; give the option encoding = \"" encoding "\""
#define PACKED(format) "is compressed with " format "; unpack it first"
#define BYTES(literal) literal, sizeof(literal) - 1

enum { SHORTEST_CUT = 4, TAR_MAGIC_OFFSET = 257 };

typedef struct {
  const char *bytes; /* '?' stands for any digit; NULL ends a list */
  size_t size;
  const char *meaning;
} Signature;

/* A bzip2 file opens with plain letters, and is told by the number that starts its first block, or
 * its end if it is empty. pzstd starts a file with a frame that is there to be skipped. */
static const Signature compressions[] = {
    {BYTES("\x1F\x8B"), "gzip"},
    {BYTES("BZh?\x31\x41\x59\x26\x53\x59"), "bzip2"},
    {BYTES("BZh?\x17\x72\x45\x38\x50\x90"), "bzip2"},
    {BYTES("\xFD\x37\x7A\x58\x5A\0"), "xz"},
    {BYTES("\x28\xB5\x2F\xFD"), "zstd"},
    {BYTES("\x50\x2A\x4D\x18"), "zstd"},
    {NULL, 0, NULL},
};

/* UTF-32's little-endian mark starts like UTF-16's, so it goes first. */
static const Signature objections[] = {
    {BYTES("\xFF\xFE\0\0"), WIDE("UTF-32")},
    {BYTES("\0\0\xFE\xFF"), WIDE("UTF-32")},
    {BYTES("\xFF\xFE"), WIDE("UTF-16")},
    {BYTES("\xFE\xFF"), WIDE("UTF-16")},
    {BYTES("\x1F\x9D"), PACKED("compress")},
    {BYTES("\x04\x22\x4D\x18"), PACKED("lz4")},
    {BYTES("PK\3\4"), PACKED("zip") ", or if it is a workbook, save it as CSV"},
    {BYTES("7z\xBC\xAF\x27\x1C"), PACKED("7-Zip")},
    {NULL, 0, NULL},
};

/* A file that is cut inside a long signature counts too. */
static bool starts_with(const unsigned char *head, size_t size, const Signature *signature) {
  if (size < signature->size && size < SHORTEST_CUT) return false;
  for (size_t i = 0; i < signature->size && i < size; i++)
    if (signature->bytes[i] == '?' ? !isdigit(head[i])
                                   : (unsigned char)signature->bytes[i] != head[i])
      return false;
  return true;
}

static const char *look_up(const Signature *list, const unsigned char *head, size_t size) {
  while (list->bytes && !starts_with(head, size, list)) list++;
  return list->meaning;
}

/* Without a mark, UTF-16 shows in its Latin letters, digits and spaces: each has a zero byte, and
 * always on the same side. Text with a stray zero here and there has far fewer. */
static const char *unmarked_utf16(const unsigned char *head, size_t size) {
  size_t zeros[2] = {0, 0};
  for (size_t i = 0; i < size; i++) zeros[i % 2] += head[i] == 0;
  size_t many = zeros[0] > zeros[1] ? zeros[0] : zeros[1];
  size_t few = zeros[0] + zeros[1] - many;
  if (many < 2 || many <= size / 4 || few > many / 8) return NULL;
  return zeros[0] > zeros[1] ? WIDE("UTF-16BE") : WIDE("UTF-16LE");
}

const char *signature_compression(const unsigned char *head, size_t size) {
  return look_up(compressions, head, size);
}

const char *signature_objection(const unsigned char *head, size_t size) {
  if (signature_compression(head, size)) return "is compressed twice; unpack it first";
  const char *objection = look_up(objections, head, size);
  return objection ? objection : unmarked_utf16(head, size);
}

/* POSIX ends the word with a zero byte, and GNU tar with two spaces and then one. */
bool signature_is_tar(const unsigned char *head, size_t size) {
  return size == SIGNATURE_BYTES && (memcmp(head + TAR_MAGIC_OFFSET, "ustar", 6) == 0 ||
                                     memcmp(head + TAR_MAGIC_OFFSET, "ustar  ", 8) == 0);
}

size_t signature_mark_length(const unsigned char *head, size_t size) {
  return size >= 3 && memcmp(head, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}
