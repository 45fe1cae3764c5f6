/* libarchive is given only the one format that the file's signature names, and reads what is inside
 * as raw bytes. So it never takes a file for an archive, or for another format. */
#include "text/unpack.h"

#ifdef MPILUA_LIBARCHIVE

#include <archive.h>
#include <string.h>

#include "base/library.h"

#define EACH_FUNCTION(DO)                                                                          \
  DO(read_new)                                                                                     \
  DO(read_support_filter_bzip2)                                                                    \
  DO(read_support_filter_xz)                                                                       \
  DO(read_support_filter_zstd)                                                                     \
  DO(read_support_format_empty)                                                                    \
  DO(read_support_format_raw)                                                                      \
  DO(read_open)                                                                                    \
  DO(read_next_header)                                                                             \
  DO(read_data)                                                                                    \
  DO(read_free)                                                                                    \
  DO(filter_code)                                                                                  \
  DO(filter_bytes)                                                                                 \
  DO(error_string)
#define POINTER(name) __typeof__(archive_##name) *(name);
#define ENTRY(name) {"archive_" #name, &library.name},

enum { OUTERMOST_FILTER = 0, FILE_ITSELF = -1 };

static struct {
  bool is_loaded;
  EACH_FUNCTION(POINTER)
} library;

static const LibraryFunction functions[] = {EACH_FUNCTION(ENTRY){NULL, NULL}};

typedef struct {
  Input input;
  struct archive *archive;
  const char *format;
  bool is_empty, file_failed;
  int64_t bytes_given; /* to libarchive */
  unsigned char block[INPUT_BLOCK];
} Unpacker;

static bool fail(Unpacker *unpacker, const char *cause) {
  if (unpacker->file_failed) return false;
  return complain(unpacker->input.complaint, "is a cut or damaged %s file: %s", unpacker->format,
                  cause ? cause : "it ends too early");
}

static la_ssize_t give_block(struct archive *archive, void *client, const void **block) {
  (void)archive;
  Unpacker *unpacker = client;
  Input *file = unpacker->input.from;
  int64_t got = file->read(file, unpacker->block, sizeof unpacker->block);
  *block = unpacker->block;
  unpacker->file_failed |= got == INPUT_FAILED;
  if (got > 0) unpacker->bytes_given += got;
  return got;
}

/* After a member, libarchive takes whatever it does not recognize for the end of the file. */
static bool check_end(Unpacker *unpacker) {
  const void *block;
  bool is_used_up = give_block(NULL, unpacker, &block) == 0 &&
                    library.filter_bytes(unpacker->archive, FILE_ITSELF) == unpacker->bytes_given;
  return is_used_up || fail(unpacker, "what follows a member is not another one");
}

static int64_t read_unpacked(Input *input, void *out, size_t room) {
  Unpacker *unpacker = (Unpacker *)input;
  la_ssize_t got = unpacker->is_empty ? 0 : library.read_data(unpacker->archive, out, room);
  if (got > 0) return got;
  if (got < 0) fail(unpacker, library.error_string(unpacker->archive));
  return got == 0 && check_end(unpacker) ? 0 : INPUT_FAILED;
}

static void release(Input *input) {
  library.read_free(((Unpacker *)input)->archive);
}

/* A mere warning means that libarchive lacks the format, and would start a program for it. */
static bool enable_format(struct archive *archive, const char *format) {
  int status = strcmp(format, "bzip2") == 0 ? library.read_support_filter_bzip2(archive)
               : strcmp(format, "xz") == 0  ? library.read_support_filter_xz(archive)
                                            : library.read_support_filter_zstd(archive);
  return status == ARCHIVE_OK && library.read_support_format_empty(archive) == ARCHIVE_OK &&
         library.read_support_format_raw(archive) == ARCHIVE_OK;
}

static bool start(Unpacker *unpacker) {
  struct archive *archive = unpacker->archive;
  struct archive_entry *entry;
  int status = library.read_open(archive, unpacker, NULL, give_block, NULL);
  if (status == ARCHIVE_OK) status = library.read_next_header(archive, &entry);
  unpacker->is_empty = status == ARCHIVE_EOF;
  if (status != ARCHIVE_OK && !unpacker->is_empty)
    return fail(unpacker, library.error_string(archive));
  return library.filter_code(archive, OUTERMOST_FILTER) != ARCHIVE_FILTER_NONE ||
         fail(unpacker, "its header is not whole");
}

bool unpack_with_libarchive(Input **top, const char *format) {
  Complaint *complaint = (*top)->complaint;
  const char *cause = library.is_loaded ? NULL : library_load(MPILUA_LIBARCHIVE, functions);
  if (cause)
    return complain(complaint, "is compressed with %s, which needs libarchive: %s", format, cause);
  library.is_loaded = true;
  Unpacker *unpacker =
      input_add_filter(top, sizeof *unpacker, (Input){.read = read_unpacked, .release = release});
  if (!unpacker) return false;
  unpacker->format = format;
  unpacker->archive = library.read_new();
  if (!unpacker->archive) return complain(complaint, "cannot be unpacked: not enough memory");
  if (!enable_format(unpacker->archive, format))
    return complain(complaint, "is compressed with %s, which this libarchive lacks", format);
  return start(unpacker);
}

#else

bool unpack_with_libarchive(Input **top, const char *format) {
  return complain((*top)->complaint,
                  "is compressed with %s, and mpilua was built without libarchive; unpack it first",
                  format);
}

#endif
