/* One pass finds their number and common start; the list has columns as wide as the longest. */
#include "prompt/candidates.h"

#include <string.h>

enum { MOST_LISTED = 200, GAP = 2 };

static size_t line_length(const char *line) {
  return strcspn(line, "\n");
}

/* Never ends inside a UTF-8 sequence. */
static size_t shared_length(const char *first, const char *second, size_t most) {
  size_t length = 0;
  while (length < most && first[length] == second[length]) length++;
  while (length > 0 && ((unsigned char)first[length] & 0xC0) == 0x80) length--;
  return length;
}

Candidates candidates_parse(char *lines) {
  Candidates candidates = {.typed = line_length(lines)};
  if (lines[candidates.typed] == '\0') return candidates;
  candidates.names = lines + candidates.typed + 1;
  candidates.common = line_length(candidates.names);
  for (const char *name = candidates.names; *name; name += line_length(name) + 1) {
    candidates.count++;
    candidates.common = shared_length(candidates.names, name, candidates.common);
    if (line_length(name) > candidates.longest) candidates.longest = line_length(name);
  }
  return candidates;
}

void candidates_list(const Candidates *candidates, FILE *screen, int screen_width) {
  int width = (int)candidates->longest + GAP;
  size_t per_row = screen_width > width ? (size_t)((screen_width - 1) / width) : 1;
  const char *name = candidates->names;
  for (size_t i = 0; i < candidates->count && i < MOST_LISTED; i++) {
    fprintf(screen, "%s%-*.*s", i % per_row == 0 ? "\n" : "", width, (int)line_length(name), name);
    name += line_length(name) + 1;
  }
  if (candidates->count > MOST_LISTED)
    fprintf(screen, "\nand %zu more", candidates->count - MOST_LISTED);
  fputc('\n', screen);
}
