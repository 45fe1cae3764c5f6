/* The .npy header parser on any bytes. What it accepts must lie inside the file, and survive being
 * written and read again. */
#include <stdlib.h>
#include <string.h>

#include "array/npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds) {
  if (!holds) abort();
}

static void check_accepted(const NpyHeader *header, uint64_t file_size) {
  const Layout *layout = &header->layout;
  require(layout->dtype < DTYPE_COUNT && layout->axes >= 1 && layout->axes <= LAYOUT_MAX_AXES);
  size_t bytes = 0;
  require(layout_bytes(layout, &bytes));
  require(header->offset <= file_size && bytes <= file_size - header->offset);

  char text[NPY_HEADER_SIZE];
  size_t size = npy_format(layout, text);
  NpyHeader again;
  require(npy_parse(text, size, size + bytes, &again));
  require(layout_equal(layout, &again.layout) && again.offset == size && size % 64 == 0);
  require(!again.swapped && !again.fortran_order);
}

static void check_refused(const NpyHeader *header) {
  require(header->cause[0]);
  for (const char *letter = header->cause; *letter; letter++)
    require(*letter >= ' ' && *letter <= '~');
}

static void check(const uint8_t *data, size_t size, uint64_t file_size) {
  NpyHeader header;
  if (npy_parse((const char *)data, size, file_size, &header))
    check_accepted(&header, file_size);
  else
    check_refused(&header);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  check(data, size, size);
  check(data, size, INT64_MAX); /* as the start of a huge file */
  return 0;
}
