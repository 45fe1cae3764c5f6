#include "prompt/history.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { REMEMBERED_LINES = 1000 };

/* The file is plain lines and only ever appended to. libedit's own saving rewrites it, which loses
 * the lines of a second sitting, and all of them if it is killed midway. */
static char path[PATH_MAX];

static void choose_path(void) {
  const char *chosen = getenv("MPILUA_HISTORY");
  const char *home = getenv("HOME");
  if (chosen)
    snprintf(path, sizeof path, "%s", chosen);
  else if (home)
    snprintf(path, sizeof path, "%s/.mpilua_history", home);
}

static bool enter(History *lines, const char *line) {
  HistEvent event;
  return line[strspn(line, " \t")] != '\0' && history(lines, &event, H_ENTER, line) > 0;
}

static void load(History *lines) {
  FILE *file = fopen(path, "re");
  if (!file) return;
  char *line = NULL;
  size_t capacity = 0;
  while (getline(&line, &capacity, file) > 0) {
    line[strcspn(line, "\n")] = '\0';
    enter(lines, line);
  }
  free(line);
  fclose(file);
}

History *history_open(void) {
  History *lines = history_init();
  if (!lines) return NULL;
  HistEvent event;
  history(lines, &event, H_SETSIZE, REMEMBERED_LINES);
  history(lines, &event, H_SETUNIQUE, 1);
  choose_path();
  load(lines);
  return lines;
}

void history_remember(History *lines, const char *line) {
  if (!enter(lines, line)) return;
  int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return;
  dprintf(file, "%s\n", line);
  close(file);
}
