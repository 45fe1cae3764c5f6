/* Telling from a file's first bytes that cutting it at line feeds would give nonsense. */
#ifndef MPILUA_TEXT_SIGNATURE_H
#define MPILUA_TEXT_SIGNATURE_H

#include <stddef.h>

enum { SIGNATURE_BYTES = 512 };

/* What the file is and what to do about it, as in "is UTF-16; ...", or NULL if it may be text. */
const char *signature_objection(const unsigned char *head, size_t size);

/* The length of the UTF-8 byte order mark that the file starts with, or 0. */
size_t signature_mark_length(const unsigned char *head, size_t size);

#endif
