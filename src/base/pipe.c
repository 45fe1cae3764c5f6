#include "base/pipe.h"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>

enum { MOST_NAPS = 5000, NAP_NANOSECONDS = 200000 };

void pipe_wait_until_read(int descriptor) {
  struct stat status;
  if (fstat(descriptor, &status) != 0 || !S_ISFIFO(status.st_mode)) return;
  for (int nap = 0; nap < MOST_NAPS; nap++) {
    int unread = 0;
    if (ioctl(descriptor, FIONREAD, &unread) != 0 || unread == 0) return;
    nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
  }
}
