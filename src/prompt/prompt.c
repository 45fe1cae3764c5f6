#include "prompt/prompt.h"

#include <stdio.h>

#include "prompt/launcher.h"

int prompt_launch(int ranks, bool interactive, int argc, char **argv) {
  (void)interactive;
  launcher_exec(&(Job){ranks, argc, argv});
  return 1;
}

void prompt_prepare(lua_State *L) {
  (void)L;
}

int prompt_run(lua_State *L) {
  (void)L;
  fputs("mpilua: this build has no prompt\n", stderr);
  return 1;
}
