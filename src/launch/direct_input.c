/* The launcher is left holding the input under another descriptor, which the environment names.
 * Rank 0 has inherited that, or opens it through /proc. Neither works on another host, and only the
 * launcher knows where rank 0 will be: so a trial job of one process finds out beforehand. */
#include "launch/direct_input.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/support/fatal.h"
#include "launch/launcher.h"

static const char OFFER_VARIABLE[] = "MPILUA_INPUT";
static const char TRIAL_VARIABLE[] = "MPILUA_INPUT_TRIAL";

/* The numbers in the variable. */
enum { PROCESS, DESCRIPTOR, DEVICE, INODE, OFFSET, NUMBERS };
enum { PIPE_CAPACITY = 1 << 16 };

static bool read_offer(unsigned long long offer[NUMBERS]) {
  char *text = getenv(OFFER_VARIABLE);
  for (int i = 0; text && i < NUMBERS; i++) offer[i] = strtoull(text, &text, 10);
  return text != NULL;
}

static bool is_offered(int descriptor, const unsigned long long offer[NUMBERS]) {
  struct stat file;
  return fstat(descriptor, &file) == 0 && file.st_dev == offer[DEVICE] &&
         file.st_ino == offer[INODE];
}

/* Without O_NONBLOCK, opening a named pipe whose writer has finished would never return. */
static int open_offered(const unsigned long long offer[NUMBERS]) {
  if (is_offered((int)offer[DESCRIPTOR], offer)) return (int)offer[DESCRIPTOR];
  char path[64];
  snprintf(path, sizeof path, "/proc/%llu/fd/%llu", offer[PROCESS], offer[DESCRIPTOR]);
  int input = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  if (!is_offered(input, offer)) return -1;
  fcntl(input, F_SETFL, 0);
  lseek(input, (off_t)offer[OFFSET], SEEK_SET);
  return input;
}

static void discard(int descriptor) {
  int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  dup2(nothing, descriptor);
  close(nothing);
}

static bool passes_trial(void) {
  pid_t trial = fork();
  if (trial == 0) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
      discard(descriptor);
    setenv(TRIAL_VARIABLE, "", 1);
    launcher_exec(&(Launch){1, 1, (char *[]){"mpilua", NULL}});
    _exit(1);
  }
  int status = 1;
  return trial > 0 && waitpid(trial, &status, 0) == trial && status == 0;
}

static bool could_overrun_launcher(const struct stat *input) {
  struct stat nothing;
  if (S_ISREG(input->st_mode)) return input->st_size > PIPE_CAPACITY / 2;
  if (!S_ISCHR(input->st_mode)) return true;
  return !isatty(STDIN_FILENO) && stat("/dev/null", &nothing) == 0 &&
         input->st_rdev != nothing.st_rdev;
}

void direct_input_offer(void) {
  struct stat input;
  if (fstat(STDIN_FILENO, &input) != 0 || !could_overrun_launcher(&input)) return;
  int held = dup(STDIN_FILENO);
  char offer[NUMBERS * 24];
  snprintf(offer, sizeof offer, "%d %d %llu %llu %lld", (int)getpid(), held,
           (unsigned long long)input.st_dev, (unsigned long long)input.st_ino,
           (long long)lseek(STDIN_FILENO, 0, SEEK_CUR));
  setenv(OFFER_VARIABLE, offer, 1);
  if (passes_trial()) {
    discard(STDIN_FILENO);
  } else {
    unsetenv(OFFER_VARIABLE);
    close(held);
  }
}

void direct_input_end_trial(void) {
  unsigned long long offer[NUMBERS];
  if (getenv(TRIAL_VARIABLE)) _exit(read_offer(offer) && open_offered(offer) >= 0 ? 0 : 1);
}

void direct_input_accept(int rank) {
  unsigned long long offer[NUMBERS];
  if (!read_offer(offer)) return;
  unsetenv(OFFER_VARIABLE);
  int input = (int)offer[DESCRIPTOR];
  if (rank == 0 && dup2(input = open_offered(offer), STDIN_FILENO) < 0)
    fatal_error("it cannot reach the standard input of 'mpilua -n'");
  if (is_offered(input, offer)) close(input);
}
