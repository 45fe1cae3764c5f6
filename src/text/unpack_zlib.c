/* gzip is left to zlib, because libarchive does not check its CRC, and so gives wrong text for a
 * damaged file. zlib's own gzread would take a damaged second member for the end of the file. */
#include "text/unpack.h"

#if __has_include(<zlib.h>)

#include <zlib.h>

#include "base/library.h"

enum { GZIP_WRAPPER = 16 };

static struct {
  bool is_loaded;
  __typeof__(inflateInit2_) *init;
  __typeof__(inflate) *inflate;
  __typeof__(inflateReset) *reset;
  __typeof__(inflateEnd) *end;
} zlib;

static const LibraryFunction functions[] = {{"inflateInit2_", &zlib.init},
                                            {"inflate", &zlib.inflate},
                                            {"inflateReset", &zlib.reset},
                                            {"inflateEnd", &zlib.end},
                                            {NULL, NULL}};

typedef struct {
  Input input;
  z_stream stream;
  bool is_in_member;
  unsigned char block[INPUT_BLOCK];
} Gzip;

static int64_t fail(Gzip *gzip, const char *cause) {
  complain(gzip->input.complaint, "is a cut or damaged gzip file: %s", cause);
  return INPUT_FAILED;
}

/* Tapes and block devices pad a file with zeros, which gzip ignores. */
static void pass_padding(z_stream *stream) {
  for (; stream->avail_in > 0 && *stream->next_in == 0; stream->avail_in--) stream->next_in++;
}

static int64_t read_gzip(Input *input, void *out, size_t room) {
  Gzip *gzip = (Gzip *)input;
  z_stream *stream = &gzip->stream;
  stream->next_out = out;
  stream->avail_out = room < UINT32_MAX ? (uInt)room : UINT32_MAX;
  while (stream->next_out == out) {
    if (stream->avail_in == 0) {
      int64_t got = input->from->read(input->from, gzip->block, sizeof gzip->block);
      if (got == 0 && gzip->is_in_member) return fail(gzip, "it ends too early");
      if (got <= 0) return got;
      stream->next_in = gzip->block;
      stream->avail_in = (uInt)got;
    }
    if (!gzip->is_in_member) pass_padding(stream);
    if (stream->avail_in == 0) continue;
    int status = zlib.inflate(stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END)
      return fail(gzip, stream->msg ? stream->msg : "or else memory ran out");
    gzip->is_in_member = status == Z_OK;
    if (!gzip->is_in_member) zlib.reset(stream);
  }
  return stream->next_out - (unsigned char *)out;
}

static void release(Input *input) {
  zlib.end(&((Gzip *)input)->stream);
}

bool unpack_with_zlib(Input **top) {
  Complaint *complaint = (*top)->complaint;
  const char *cause = zlib.is_loaded ? NULL : library_load("libz.so.1", functions);
  if (cause) return complain(complaint, "is compressed with gzip, which needs zlib: %s", cause);
  zlib.is_loaded = true;
  Gzip *gzip = input_add_filter(top, sizeof *gzip, (Input){.read = read_gzip, .release = release});
  if (!gzip) return false;
  int status = zlib.init(&gzip->stream, GZIP_WRAPPER + MAX_WBITS, ZLIB_VERSION, sizeof(z_stream));
  return status == Z_OK || complain(complaint, "cannot be unpacked: zlib's error %d", status);
}

#else

bool unpack_with_zlib(Input **top) {
  return complain((*top)->complaint,
                  "is compressed with gzip, and mpilua was built without zlib; unpack it first");
}

#endif
