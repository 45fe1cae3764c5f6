#include "array/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { LARGEST_JOINED = 4 << 20, LARGEST_WRITE = 1 << 30 };

/* Linux's NFS client widens a write to whole pages, and so puts zeros over what a process on
 * another host has written beside it, unless the file is open for synchronous writes. Elsewhere
 * these are not needed, and would make every run wait for the disk. */
static bool may_widen_writes(const char *path) {
  struct statfs system;
  return statfs(path, &system) != 0 || system.f_type == NFS_SUPER_MAGIC;
}

static void note_failure(Writer *writer) {
  if (!writer->cause) writer->cause = strerror(errno);
}

void writer_open(Writer *writer, const char *path) {
  int flags = O_WRONLY | O_NOFOLLOW | O_CLOEXEC | (may_widen_writes(path) ? O_DSYNC : 0);
  *writer = (Writer){.file = open(path, flags)};
  writer->is_open = writer->file >= 0;
  if (writer->is_open) return;
  if (errno == ENOENT)
    writer->cause = "the new file is not visible here; all ranks must share its folder";
  note_failure(writer);
}

static void write_now(Writer *writer, uint64_t offset, Span bytes) {
  for (size_t done = 0; done < bytes.size && !writer->cause;) {
    size_t size = bytes.size - done < LARGEST_WRITE ? bytes.size - done : LARGEST_WRITE;
    ssize_t written = pwrite(writer->file, (char *)bytes.data + done, size, (off_t)(offset + done));
    if (written < 0 && errno != EINTR) note_failure(writer);
    if (written > 0) done += (size_t)written;
  }
}

static void flush(Writer *writer) {
  write_now(writer, writer->pending_offset, (Span){writer->pending.data, writer->pending.size});
  writer->pending.size = 0;
}

void writer_put(Writer *writer, uint64_t offset, Span bytes) {
  Buffer *pending = &writer->pending;
  bool follows = offset == writer->pending_offset + pending->size;
  if (!follows || pending->size + bytes.size > LARGEST_JOINED) flush(writer);
  if (pending->size == 0) writer->pending_offset = offset;
  if (bytes.size > LARGEST_JOINED || !buffer_append(pending, bytes.data, bytes.size))
    write_now(writer, offset, bytes);
}

const char *writer_close(Writer *writer) {
  if (writer->is_open) {
    flush(writer);
    if (!writer->cause && fsync(writer->file) != 0 && errno != EINVAL) note_failure(writer);
    if (close(writer->file) != 0) note_failure(writer);
  }
  writer->is_open = false;
  buffer_free(&writer->pending);
  return writer->cause;
}
