#include "text/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool complain(Complaint *complaint, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(complaint->text, sizeof complaint->text, format, arguments);
  va_end(arguments);
  return false;
}

static bool complain_of_errno(Complaint *complaint) {
  return complain(complaint, "cannot be read: %s", strerror(errno));
}

static bool complain_of_change(Complaint *complaint) {
  return complain(complaint, "changed size while it was being read");
}

/* Should a pipe take the file's place, opening it must not wait for a writer. */
static int open_for_reading(const char *path) {
  return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* Files such as those under /proc claim to be empty and are not. */
static bool check_empty(const char *path, Complaint *complaint) {
  int descriptor = open_for_reading(path);
  if (descriptor < 0) return complain_of_errno(complaint);
  char byte;
  bool empty = read(descriptor, &byte, 1) <= 0;
  close(descriptor);
  return empty || complain(complaint, "does not tell its size; copy it to a plain file first");
}

bool input_measure(const char *path, int64_t *size, Complaint *complaint) {
  struct stat status;
  if (stat(path, &status) != 0) return complain_of_errno(complaint);
  if (S_ISDIR(status.st_mode))
    return complain(complaint, "is a folder; list the files in it with mpi.glob");
  if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
    return complain(complaint, "is a pipe or socket, which ranks cannot share; save it to a file");
  if (!S_ISREG(status.st_mode)) return complain(complaint, "is a device, not a file");
  *size = status.st_size;
  return *size > 0 || check_empty(path, complaint);
}

static int64_t read_file(Input *input, void *out, size_t room) {
  FileInput *file = (FileInput *)input;
  size_t left = (size_t)(file->size - file->position);
  size_t count = room < left ? room : left;
  for (size_t done = 0; done < count;) {
    ssize_t got = pread(file->descriptor, (char *)out + done, count - done, file->position);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) {
      (got < 0 ? complain_of_errno : complain_of_change)(input->complaint);
      return INPUT_FAILED;
    }
    done += (size_t)got;
    file->position += got;
  }
  return (int64_t)count;
}

bool input_open_file(FileInput *file, const char *path, int64_t size, Complaint *complaint) {
  *file = (FileInput){.input = {.read = read_file, .complaint = complaint},
                      .descriptor = open_for_reading(path),
                      .size = size};
  file->is_open = file->descriptor >= 0;
  return file->is_open || complain_of_errno(complaint);
}

bool input_check_size(FileInput *file) {
  struct stat status;
  if (fstat(file->descriptor, &status) != 0) return complain_of_errno(file->input.complaint);
  return status.st_size == file->size || complain_of_change(file->input.complaint);
}

void input_close_file(FileInput *file) {
  if (file->is_open) close(file->descriptor);
  file->is_open = false;
}

void *input_add_filter(Input **top, size_t size, Input methods) {
  methods.from = *top;
  methods.complaint = (*top)->complaint;
  Input *filter = calloc(1, size);
  if (!filter) {
    complain_of_errno(methods.complaint);
    return NULL;
  }
  *filter = methods;
  return *top = filter;
}

void input_drop_filters(Input **top) {
  while (*top && (*top)->from) {
    Input *filter = *top;
    *top = filter->from;
    filter->release(filter);
    free(filter);
  }
}
