/* One pass over the words, which keeps the first complaint and copies all but `-n N`. */
#include "host/options.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/support/fatal.h"

const char options_help[] =
    "usage: mpirun -n N mpilua [options] [script [args]]\n"
    "       mpilua [-n N] [options] [script [args]]\n"
    "\n"
    "Runs a Lua script on every rank; with no script and no -e, a prompt.\n"
    "\n"
    "  -n N               start N ranks\n"
    "  -e STATEMENT       run STATEMENT, with the globals mpi and world set\n"
    "  -i                 enter the prompt after the script\n"
    "  -l [NAME=]MODULE   require MODULE into a global\n"
    "  -v, --version      show the versions of mpilua, Lua and MPI\n"
    "  -E                 ignore LUA_INIT, LUA_PATH and LUA_CPATH\n"
    "  -W                 turn warnings on\n"
    "  --                 stop reading options\n"
    "  -                  read the script from rank 0's input\n"
    "  --tag-output       put the rank before each line of output\n"
    "  --timeout SECONDS  end the job when a rank waits so long, and say where all are\n"
    "  --profile          at exit, show where the time went\n"
    "  --trace FILE       write a timeline of all ranks, as Chrome trace JSON\n"
    "  --busted [args]    run busted specs on every rank, with one report\n"
    "  -h, --help         show this text\n";

typedef struct {
  Options *options;
  char **next;      /* the words not yet read, up to a NULL */
  const char *word; /* the option in hand */
} Parser;

static __attribute__((format(printf, 2, 3))) void complain(Options *options, const char *format,
                                                           ...) {
  if (options->complaint[0]) return;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(options->complaint, sizeof options->complaint, format, arguments);
  va_end(arguments);
}

static const char *take_word(Parser *parser) {
  Options *options = parser->options;
  return options->words[options->count++] = *parser->next++;
}

static bool is_flag(const Parser *parser, const char *name) {
  return strcmp(parser->word, name) == 0;
}

/* Accepts `-e value`, `-evalue`, `--trace value` and `--trace=value`. NULL for another option. */
static const char *value_of(Parser *parser, const char *name) {
  size_t length = strlen(name);
  if (strncmp(parser->word, name, length) != 0) return NULL;
  const char *rest = parser->word + length;
  if (*rest && name[1] != '-') return rest;
  if (*rest) return *rest == '=' ? rest + 1 : NULL;
  if (*parser->next && **parser->next != '-') return take_word(parser);
  complain(parser->options, "'%s' needs an argument", name);
  return "";
}

static void add_action(Options *options, ActionKind kind, const char *text) {
  options->actions[options->action_count++] = (Action){kind, text};
  if (kind == ACTION_EXECUTE) options->executes = true;
}

static void set_ranks(Options *options, const char *text) {
  char *end = NULL;
  long ranks = strtol(text, &end, 10);
  if (*end || ranks < 1 || ranks > INT_MAX)
    complain(options, "'-n' needs a number of ranks, not '%s'", text);
  else
    options->ranks = (int)ranks;
}

static void set_timeout(Options *options, const char *text) {
  char *end = NULL;
  options->timeout = strtod(text, &end);
  if (*end || !isfinite(options->timeout) || options->timeout <= 0)
    complain(options, "'--timeout' needs a positive number of seconds, not '%s'", text);
}

static bool *find_switch(const Parser *parser) {
  Options *options = parser->options;
  if (is_flag(parser, "-i")) return &options->prompt;
  if (is_flag(parser, "-E")) return &options->ignore_environment;
  if (is_flag(parser, "-v") || is_flag(parser, "--version")) return &options->version;
  if (is_flag(parser, "-h") || is_flag(parser, "--help")) return &options->help;
  if (is_flag(parser, "--tag-output")) return &options->tag_output;
  if (is_flag(parser, "--profile")) return &options->profile;
  if (is_flag(parser, "--busted")) return &options->busted;
  return NULL;
}

static void parse_option(Parser *parser) {
  Options *options = parser->options;
  int position = options->count;
  parser->word = take_word(parser);
  bool *setting = find_switch(parser);
  const char *value = NULL;
  if (setting) {
    *setting = true;
  } else if (is_flag(parser, "-W")) {
    add_action(options, ACTION_WARNINGS, NULL);
  } else if ((value = value_of(parser, "-e"))) {
    add_action(options, ACTION_EXECUTE, value);
  } else if ((value = value_of(parser, "-l"))) {
    add_action(options, ACTION_REQUIRE, value);
  } else if ((value = value_of(parser, "--timeout"))) {
    set_timeout(options, value);
  } else if ((value = value_of(parser, "--trace"))) {
    options->trace_path = value;
  } else if ((value = value_of(parser, "-n"))) {
    set_ranks(options, value);
    options->count = position;
  } else {
    complain(options, "unknown option '%s'", parser->word);
  }
}

/* Reads up to the script, and returns its index. */
static int parse_options(Parser *parser) {
  Options *options = parser->options;
  while (*parser->next && **parser->next == '-') {
    if (strcmp(*parser->next, "-") == 0) {
      options->script_is_input = true;
      break;
    }
    if (strcmp(*parser->next, "--") == 0) {
      take_word(parser);
      break;
    }
    parse_option(parser);
    if (options->busted) return options->count - 1;
  }
  return *parser->next ? options->count : 0;
}

/* A launcher would take what follows for a second program to start, and the job would hang. */
static void check_for_colon(Options *options) {
  for (int i = 1; i < options->count; i++)
    if (strcmp(options->words[i], ":") == 0)
      complain(options,
               "'-n' cannot pass on the argument ':', which launchers keep for themselves");
}

static void check_combination(Options *options) {
  if (options->ranks) check_for_colon(options);
  if (options->prompt && options->busted) complain(options, "'-i' does not go with '--busted'");
  if (options->prompt && options->script_is_input)
    complain(options, "'-i' does not go with '-': both would read the input");
  if (options->script || options->executes || options->help) return;
  if (options->timeout > 0 || options->profile || options->trace_path)
    complain(options, "'--timeout', '--profile' and '--trace' need a script or '-e'");
  if (!options->version) options->prompt = true;
}

void options_parse(Options *options, int count, char **words) {
  *options = (Options){.words = allocate_or_abort(((size_t)count + 1) * sizeof(char *)),
                       .actions = allocate_or_abort((size_t)count * sizeof(Action))};
  Parser parser = {.options = options, .next = words};
  if (count > 0) take_word(&parser);
  options->script = parse_options(&parser);
  while (*parser.next) take_word(&parser);
  options->words[options->count] = NULL;
  check_combination(options);
}

/* Appends `before`, and then the text as a Lua string. */
static void append_quoted(Buffer *code, const char *before, const char *text, size_t size) {
  fatal_check_memory(buffer_format(code, "%s\"", before));
  for (size_t i = 0; i < size; i++) {
    unsigned char byte = (unsigned char)text[i];
    const char *format = byte < ' ' ? "\\%03d" : strchr("\"\\", byte) ? "\\%c" : "%c";
    fatal_check_memory(buffer_format(code, format, byte));
  }
  fatal_check_memory(buffer_format(code, "\""));
}

static void append_action(Buffer *code, Action action) {
  const char *text = action.text;
  if (action.kind == ACTION_EXECUTE) {
    append_quoted(code, "assert(load(", text, strlen(text));
    fatal_check_memory(buffer_format(code, "))()\n"));
  } else if (action.kind == ACTION_REQUIRE) {
    size_t length = strcspn(text, "=");
    const char *module = text[length] ? text + length + 1 : text;
    append_quoted(code, "_G[", text, length);
    append_quoted(code, "] = require(", module, strlen(module));
    fatal_check_memory(buffer_format(code, ")\n"));
  }
}

Buffer options_as_lua(const Options *options) {
  Buffer code = {0};
  fatal_check_memory(buffer_format(&code, "%s", ""));
  for (int i = 0; i < options->action_count; i++) append_action(&code, options->actions[i]);
  if (!options->script) return code;
  for (int i = options->script; i < options->count; i++)
    append_quoted(&code, i == options->script ? "arg = { [0] = " : ", ", options->words[i],
                  strlen(options->words[i]));
  fatal_check_memory(buffer_format(&code, " }\nassert(loadfile(arg[0]))(table.unpack(arg))\n"));
  return code;
}
