#include "core/coll/collective.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/support/fatal.h"

void collective_require_text(Collective *collective, const char *text, size_t size) {
  uint64_t word = 0;
  collective_require(collective, size);
  for (; size >= sizeof word; size -= sizeof word, text += sizeof word) {
    memcpy(&word, text, sizeof word);
    collective_require(collective, word);
  }
  for (size_t i = 0; i < size; i++) word = word << 8 | (unsigned char)text[i];
  collective_require(collective, word);
}

void collective_fail_with(Collective *collective, const char *cause, size_t size) {
  if (collective->has_failed) return;
  collective->has_failed = true;
  fatal_check_memory(buffer_append(&collective->cause, cause, size));
}

void collective_fail(Collective *collective, const char *format, ...) {
  char cause[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  collective_fail_with(collective, cause, strlen(cause));
}

void collective_lack_memory(Collective *collective, int sender) {
  collective_fail(collective, "not enough memory for what rank %d sends", sender);
}
