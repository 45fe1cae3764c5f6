#include "host/hangup.h"

#include <signal.h>
#include <stddef.h>

static struct sigaction inherited;

static void note_inherited(void) {
  sigaction(SIGHUP, NULL, &inherited);
}

/* The only code that runs before the constructors of shared libraries. */
__attribute__((used, section(".preinit_array"))) static void (*const first)(void) = note_inherited;

void hangup_restore(void) {
  sigaction(SIGHUP, &inherited, NULL);
}
