#include "base/ranks.h"

bool ranks_format(Buffer *text, const int *ranks, size_t count, size_t most_ranges) {
  if (!buffer_format(text, ranks[0] == ranks[count - 1] ? "rank " : "ranks ")) return false;
  for (size_t first = 0, last = 0, ranges = 0; first < count; first = ++last) {
    if (ranges++ == most_ranges) return buffer_format(text, ",...");
    while (last + 1 < count && ranks[last + 1] <= ranks[last] + 1) last++;
    if (!buffer_format(text, "%s%d", first ? "," : "", ranks[first])) return false;
    if (ranks[last] > ranks[first] && !buffer_format(text, "-%d", ranks[last])) return false;
  }
  return true;
}
