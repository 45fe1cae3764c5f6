/* Replacing a file in one step: the new contents go to a temporary file beside it, which takes its
 * name only once it is whole and on disk. Functions return NULL, or the cause of their failure. */
#ifndef MPILUA_ARRAY_REPLACEMENT_H
#define MPILUA_ARRAY_REPLACEMENT_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"

typedef struct {
  char target[PATH_MAX];    /* with symbolic links followed */
  char temporary[PATH_MAX]; /* empty while there is none */
} Replacement;

/* Makes the temporary file. The target need not exist; if it does, it must be a regular file that
 * the caller may write. */
const char *replacement_begin(Replacement *replacement, const char *path);

/* Writes the pieces one after another, from `offset`, and waits for the disk. Any process that sees
 * the temporary file may write a part of it, with this or, for scattered bytes, with a Writer. */
const char *replacement_write(const char *temporary, uint64_t offset, const Span *pieces,
                              size_t count);

/* Renames the temporary file, giving it the old file's permissions and, if allowed, its owner. */
const char *replacement_commit(Replacement *replacement);

/* Removes the temporary file if it is still there. Call it whatever the others returned. */
void replacement_end(Replacement *replacement);

#endif
