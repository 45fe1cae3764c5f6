/* The file is plain lines, and a line that starts with a tab continues the statement before it. It
 * is only ever appended to: libedit's own saving rewrites it, which loses the statements of a
 * second session, and all of them if it is killed midway. */
#include "prompt/history.h"

#ifdef MPILUA_LIBEDIT
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "launch/relay.h"

enum { REMEMBERED_STATEMENTS = 1000 };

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
  return line[strspn(line, " \t")] != '\0' && libedit.history(lines, &event, H_ENTER, line) > 0;
}

static void load(History *lines) {
  FILE *file = fopen(path, "re");
  if (!file) return;
  Buffer statement = {0};
  for (int byte = 0; (byte = getc(file)) != EOF;) {
    int next = byte == '\n' ? getc(file) : '\t';
    if (next == '\t') {
      buffer_format(&statement, "%c", byte);
      continue;
    }
    ungetc(next, file);
    if (statement.size > 0) enter(lines, (const char *)statement.data);
    statement.size = 0;
  }
  buffer_free(&statement);
  fclose(file);
}

History *history_open(void) {
  History *lines = libedit.history_init();
  if (!lines) return NULL;
  HistEvent event;
  libedit.history(lines, &event, H_SETSIZE, REMEMBERED_STATEMENTS);
  libedit.history(lines, &event, H_SETUNIQUE, 1);
  choose_path();
  load(lines);
  return lines;
}

void history_remember(History *lines, const char *statement) {
  statement += strspn(statement, "\t");
  if (!enter(lines, statement)) return;
  int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return;
  Buffer text = {0};
  for (const char *next = statement; *next; next++)
    buffer_format(&text, *next == '\n' ? "%c\t" : "%c", *next);
  if (buffer_format(&text, "\n")) relay_write(file, text.data, text.size);
  buffer_free(&text);
  close(file);
}

#endif
