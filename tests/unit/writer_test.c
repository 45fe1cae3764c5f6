/* This program's statfs and pwrite stand in for the C library's. They play an NFS client that, on a
 * file not open for synchronous writes, sends the start of the page along, as zeros. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "array/writer.h"

enum { PAGE = 4096 };

static bool is_nfs;
static int writes, synchronous_writes;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int statfs(const char *path, struct statfs *system) {
  (void)path;
  *system = (struct statfs){.f_type = is_nfs ? NFS_SUPER_MAGIC : EXT4_SUPER_MAGIC};
  return 0;
}

ssize_t pwrite(int file, const void *data, size_t size, off_t offset) {
  static const char zeros[PAGE];
  bool is_synchronous = fcntl(file, F_GETFL) & O_DSYNC;
  writes++;
  synchronous_writes += is_synchronous;
  if (is_nfs && !is_synchronous)
    syscall(SYS_pwrite64, file, zeros, offset % PAGE, offset - offset % PAGE);
  return syscall(SYS_pwrite64, file, data, size, offset);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* Two writers, as two ranks would, fill in turns of two letters. */
static void write_in_turns(bool on_nfs) {
  static char letters[] = "abcdefgh";
  char path[] = "/tmp/writer_test.XXXXXX", found[sizeof letters] = "";
  int file = mkstemp(path);
  is_nfs = on_nfs;
  writes = synchronous_writes = 0;
  for (size_t turn = 0; turn < 2; turn++) {
    Writer writer;
    writer_open(&writer, path);
    for (size_t i = 0; i < 8; i++)
      if (i / 2 % 2 == turn) writer_put(&writer, i, (Span){letters + i, 1});
    assert_null(writer_close(&writer));
  }
  unlink(path);
  assert_int_equal(read(file, found, 8), 8);
  close(file);
  assert_string_equal(found, letters);
}

static void keeps_the_bytes_of_others_on_nfs(void **state) {
  (void)state;
  write_in_turns(true);
}

static void joins_runs_and_waits_once_on_a_local_disk(void **state) {
  (void)state;
  write_in_turns(false);
  assert_int_equal(writes, 4);
  assert_int_equal(synchronous_writes, 0);
}

static void says_when_the_file_is_not_shared(void **state) {
  (void)state;
  Writer writer;
  writer_open(&writer, "no such folder/file");
  writer_put(&writer, 0, (Span){"a", 1});
  assert_non_null(strstr(writer_close(&writer), "all ranks must share its folder"));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(keeps_the_bytes_of_others_on_nfs),
                                     cmocka_unit_test(joins_runs_and_waits_once_on_a_local_disk),
                                     cmocka_unit_test(says_when_the_file_is_not_shared)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
