/* libedit edits the line. It gets its keys from us, so that signals are seen in time. */
#include "prompt/editor.h"

#include "prompt/libedit.h"

#ifdef MPILUA_LIBEDIT
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define IGNORING_LEAKS(call) (__lsan_disable(), (void)(call), __lsan_enable())
#else
#define IGNORING_LEAKS(call) (call)
#endif

#include "launch/signals.h"
#include "prompt/candidates.h"
#include "prompt/history.h"
#include "prompt/keys.h"

static struct {
  EditLine *line;
  History *history;
  FILE *screen;    /* never closed, as the descriptor is not ours */
  locale_t locale; /* for editing only: Lua's patterns and numbers stay in the C locale */
  const char *prompt;
  const Completer *completer;
  bool cancelled;
} editor;

static char *current_prompt(EditLine *line) {
  (void)line;
  return (char *)editor.prompt;
}

/* After Ctrl-Z, the shell has put the terminal in its own mode and written over the line. */
static void resume(void) {
  libedit.set(editor.line, EL_PREP_TERM, 0);
  libedit.set(editor.line, EL_PREP_TERM, 1);
  libedit.set(editor.line, EL_REFRESH);
}

static bool read_byte(char *byte) {
  int key = KEY_NONE;
  while (key == KEY_NONE) {
    if (signals_take(SIGWINCH)) libedit.resize(editor.line);
    if (signals_take(SIGCONT)) resume();
    key = keys_next();
  }
  editor.cancelled = key == KEY_CANCELLED;
  *byte = (char)key;
  return key >= 0;
}

/* libedit's own reader misses a signal that comes just before it blocks. */
static int read_character(EditLine *line, wchar_t *character) {
  (void)line;
  mbstate_t state = {0};
  char byte = 0;
  fflush(editor.screen);
  while (read_byte(&byte)) {
    size_t length = mbrtowc(character, &byte, 1, &state);
    if (length <= 1) return 1;
    if (length == (size_t)-1) state = (mbstate_t){0};
  }
  *character = L'\0';
  return -1;
}

/* A tab is white space where it indents, and where more input follows at once, as in a paste. */
static bool tab_is_space(const char *before_cursor) {
  int pending = 0;
  ioctl(STDIN_FILENO, FIONREAD, &pending);
  return pending > 0 || before_cursor[strspn(before_cursor, " ")] == '\0';
}

static unsigned char offer(char *lines) {
  Candidates candidates = candidates_parse(lines);
  if (candidates.count == 0) return CC_ERROR;
  if (candidates.common > candidates.typed) {
    candidates.names[candidates.common] = '\0';
    libedit.insertstr(editor.line, candidates.names + candidates.typed);
  } else if (candidates.count > 1) {
    int columns = 0;
    libedit.get(editor.line, EL_GETTC, "co", &columns, NULL);
    candidates_list(&candidates, editor.screen, columns);
    return CC_REDISPLAY;
  }
  return CC_REFRESH;
}

static unsigned char complete(const char *before_cursor) {
  Buffer lines = {0};
  editor.completer->complete(editor.completer->context, before_cursor, &lines);
  unsigned char result = buffer_append(&lines, "", 1) ? offer((char *)lines.data) : CC_ERROR;
  buffer_free(&lines);
  return result;
}

static unsigned char on_tab(EditLine *line, int key) {
  (void)key;
  const LineInfo *info = libedit.line(line);
  char *before_cursor = strndup(info->buffer, (size_t)(info->cursor - info->buffer));
  if (!before_cursor) return CC_ERROR;
  unsigned char result = CC_REFRESH;
  if (tab_is_space(before_cursor))
    libedit.insertstr(line, "  ");
  else
    result = complete(before_cursor);
  free(before_cursor);
  return result;
}

/* What people expect from a shell, and libedit leaves unbound. */
static void bind_keys(EditLine *line) {
  static const char *const bindings[][2] = {
      {"^I", "mpilua-complete"},     {"^R", "em-inc-search-prev"},
      {"^W", "ed-delete-prev-word"}, {"\\e[3~", "ed-delete-next-char"},
      {"\\e[1~", "ed-move-to-beg"},  {"\\e[4~", "ed-move-to-end"},
      {"\\e[1;5D", "ed-prev-word"},  {"\\e[1;5C", "em-next-word"}};
  libedit.set(line, EL_EDITOR, "emacs");
  /* libedit copies the two strings and never frees them. */
  IGNORING_LEAKS(libedit.set(line, EL_ADDFN, "mpilua-complete", "Complete a name", on_tab));
  for (size_t i = 0; i < sizeof bindings / sizeof bindings[0]; i++)
    libedit.set(line, EL_BIND, bindings[i][0], bindings[i][1], NULL);
}

/* In the C locale libedit drops every byte above 127, so there the terminal is taken as UTF-8. */
static locale_t terminal_locale(void) {
  locale_t chosen = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
  if (chosen && strcmp(nl_langinfo_l(CODESET, chosen), "ANSI_X3.4-1968") != 0) return chosen;
  locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", chosen);
  return unicode ? unicode : chosen;
}

const char *editor_open(void) {
  const char *cause = libedit_load();
  if (cause) return cause;
  editor.locale = terminal_locale();
  locale_t previous = uselocale(editor.locale);
  /* Not `stdout`, which may have been replaced by a stream without a descriptor. */
  editor.screen = fdopen(STDOUT_FILENO, "w");
  if (editor.screen) editor.line = libedit.init("mpilua", stdin, editor.screen, editor.screen);
  if (editor.line) {
    editor.history = history_open();
    libedit.set(editor.line, EL_PROMPT, current_prompt);
    libedit.set(editor.line, EL_GETCFN, read_character);
    if (editor.history) libedit.set(editor.line, EL_HIST, libedit.history, editor.history);
    bind_keys(editor.line);
    libedit.source(editor.line, NULL);
    signals_catch(SIGWINCH, false);
    signals_catch(SIGCONT, false);
  }
  uselocale(previous);
  return editor.line ? NULL : "it could not start";
}

void editor_close(void) {
  libedit.end(editor.line);
  if (editor.history) libedit.history_end(editor.history);
  if (editor.locale) freelocale(editor.locale);
}

static Input edit(Buffer *line) {
  int count = 0;
  const char *text = libedit.gets(editor.line, &count);
  if (editor.cancelled) return INPUT_CANCELLED;
  if (!text || !buffer_format(line, "%s", text)) return INPUT_ENDED;
  /* A recalled statement has newlines of its own. */
  if (line->size > 0 && line->data[line->size - 1] == '\n') line->data[--line->size] = '\0';
  return INPUT_LINE;
}

void editor_remember(const char *statement) {
  locale_t previous = uselocale(editor.locale);
  if (editor.history) history_remember(editor.history, statement);
  uselocale(previous);
}

Input editor_read(const char *prompt, const Completer *completer, Buffer *line) {
  editor.prompt = prompt;
  editor.completer = completer;
  editor.cancelled = false;
  signals_take(SIGCONT);
  locale_t previous = uselocale(editor.locale);
  /* Before the prompt shows, or the terminal would echo and interpret the first keys itself. */
  libedit.set(editor.line, EL_PREP_TERM, 1);
  Input input = edit(line);
  libedit.set(editor.line, EL_PREP_TERM, 0);
  fflush(editor.screen);
  uselocale(previous);
  return input;
}

#else

const char *editor_open(void) {
  return libedit_load();
}

/* The others are called only once it is open. */
void editor_close(void) {}

void editor_remember(const char *statement) {
  (void)statement;
}

Input editor_read(const char *prompt, const Completer *completer, Buffer *line) {
  (void)prompt, (void)completer, (void)line;
  return INPUT_ENDED;
}

#endif
