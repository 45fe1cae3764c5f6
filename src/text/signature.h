/* Telling from a file's first bytes how it is compressed, or that it is no text. */
#ifndef MPILUA_TEXT_SIGNATURE_H
#define MPILUA_TEXT_SIGNATURE_H

#include <stdbool.h>
#include <stddef.h>

enum { SIGNATURE_BYTES = 512 };

/* "gzip", "bzip2", "xz" or "zstd", or NULL. */
const char *signature_compression(const unsigned char *head, size_t size);

/* What the bytes are and what to do about it, as in "is UTF-16; ...", or NULL if they may be text.
 */
const char *signature_objection(const unsigned char *head, size_t size);

bool signature_is_tar(const unsigned char *head, size_t size);

/* The length of the UTF-8 byte order mark that the file starts with, or 0. */
size_t signature_mark_length(const unsigned char *head, size_t size);

#endif
