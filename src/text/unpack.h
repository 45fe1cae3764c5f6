/* Filters that unpack a compressed file, of any number of members. One that is cut or damaged fails
 * where that shows, and never just ends. The libraries are loaded on first use. */
#ifndef MPILUA_TEXT_UNPACK_H
#define MPILUA_TEXT_UNPACK_H

#include "text/input.h"

/* These put a filter on top of `*top`, and may leave it there when they fail. */
bool unpack_with_zlib(Input **top);
/* `format` is "bzip2", "xz" or "zstd". */
bool unpack_with_libarchive(Input **top, const char *format);

#endif
