#include "array/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "array/writer.h"

enum { MOST_LINKS = 40, MOST_NAMES_TRIED = 100 };

/* Sets `result`, which may be `path`, to the path of `name` in the folder that `path` is in. */
static bool sibling(char result[PATH_MAX], const char *path, const char *name) {
  const char *slash = strrchr(path, '/');
  size_t folder = slash && name[0] != '/' ? (size_t)(slash - path) + 1 : 0;
  size_t size = strlen(name) + 1;
  errno = ENAMETOOLONG;
  if (folder + size > PATH_MAX) return false;
  memmove(result, path, folder);
  memcpy(result + folder, name, size);
  return true;
}

/* Unlike realpath, this follows a link to a file that does not exist yet. */
static bool follow_links(char path[PATH_MAX]) {
  for (int links = 0; links < MOST_LINKS; links++) {
    char name[PATH_MAX];
    ssize_t length = readlink(path, name, sizeof name - 1);
    if (length < 0) return true;
    name[length] = '\0';
    if (!sibling(path, path, name)) return false;
  }
  errno = ELOOP;
  return false;
}

static const char *create_temporary(Replacement *replacement, mode_t mode) {
  for (int tried = 0; tried < MOST_NAMES_TRIED; tried++) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char name[64];
    snprintf(name, sizeof name, ".mpilua-%x-%lx.tmp", (unsigned)getpid(), now.tv_nsec + tried);
    if (!sibling(replacement->temporary, replacement->target, name)) break;
    int file = open(replacement->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file >= 0) return close(file) == 0 ? NULL : strerror(errno);
    if (errno != EEXIST) break;
  }
  replacement->temporary[0] = '\0';
  return strerror(errno);
}

const char *replacement_begin(Replacement *replacement, const char *path) {
  replacement->temporary[0] = '\0';
  struct stat old;
  bool exists = stat(path, &old) == 0;
  if (!exists && (errno != ENOENT || path[0] == '\0')) return strerror(errno);
  /* A rename would put a plain file in the place of a device, and ignore a write protection. */
  if (exists && S_ISDIR(old.st_mode)) return strerror(EISDIR);
  if (exists && !S_ISREG(old.st_mode)) return "not a regular file";
  if (exists && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0) return strerror(errno);
  if (!sibling(replacement->target, "", path) || !follow_links(replacement->target))
    return strerror(errno);
  /* The old file may be private, so its successor is until it gets the same permissions. */
  return create_temporary(replacement, exists ? S_IRUSR | S_IWUSR : DEFFILEMODE);
}

const char *replacement_write(const char *temporary, uint64_t offset, const Span *pieces,
                              size_t count) {
  Writer writer;
  writer_open(&writer, temporary);
  for (size_t i = 0; i < count; offset += pieces[i++].size) writer_put(&writer, offset, pieces[i]);
  return writer_close(&writer);
}

/* As far as the file system has owners and modes, and lets this user set them. */
static void inherit_access(const char *path, const struct stat *old) {
  mode_t mode = old->st_mode & ACCESSPERMS;
  /* What the old group was allowed must not pass to another group. */
  if (chown(path, old->st_uid, old->st_gid) != 0 && chown(path, (uid_t)-1, old->st_gid) != 0)
    mode = (mode & ~(mode_t)S_IRWXG) | (mode & S_IRWXO) << 3;
  chmod(path, mode);
}

/* Makes the rename last through a power cut. It has happened either way, so this cannot fail. */
static void sync_folder(const char *path) {
  char name[PATH_MAX];
  int folder = sibling(name, path, ".") ? open(name, O_RDONLY | O_CLOEXEC) : -1;
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

const char *replacement_commit(Replacement *replacement) {
  struct stat old;
  if (stat(replacement->target, &old) == 0) inherit_access(replacement->temporary, &old);
  if (rename(replacement->temporary, replacement->target) != 0) return strerror(errno);
  replacement->temporary[0] = '\0';
  sync_folder(replacement->target);
  return NULL;
}

void replacement_end(Replacement *replacement) {
  if (replacement->temporary[0]) unlink(replacement->temporary);
  replacement->temporary[0] = '\0';
}
