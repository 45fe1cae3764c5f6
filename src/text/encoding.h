/* Turning text into UTF-8, with iconv.
 *
 * In UTF-8 and the encodings of one byte a character, an ASCII byte always stands for itself. Such
 * a file can be cut and parsed as it is, and its lines or fields converted one by one. Any other,
 * such as UTF-16 or Shift JIS, has to go through a filter from its start. */
#ifndef MPILUA_TEXT_ENCODING_H
#define MPILUA_TEXT_ENCODING_H

#include <iconv.h>

#include "base/buffer.h"
#include "text/input.h"

/* A zeroed Encoding leaves text as it is. */
typedef struct {
  const char *name; /* not copied */
  bool is_utf8, needs_filter;
  iconv_t converter;
  Buffer converted;
} Encoding;

/* False if iconv does not know the name. */
bool encoding_open(Encoding *encoding, const char *name);
void encoding_close(Encoding *encoding);

bool encoding_is_utf8(Span text);

/* Points `text` at its UTF-8, which lasts until the next call. False, with errno set, if it is not
 * valid or memory runs out. */
bool encoding_convert(Encoding *encoding, Span *text);

/* Puts a filter on top of `*top`. */
bool encoding_add_filter(const Encoding *encoding, Input **top);

#endif
