/* The command line. */
#ifndef MPILUA_HOST_OPTIONS_H
#define MPILUA_HOST_OPTIONS_H

#include <stdbool.h>

#include "base/buffer.h"

typedef enum { ACTION_EXECUTE, ACTION_REQUIRE, ACTION_WARNINGS } ActionKind;

/* One of -e, -l and -W, which take effect in the order given. */
typedef struct {
  ActionKind kind;
  const char *text;
} Action;

typedef struct {
  int count;
  char **words;    /* the command line without `-n N` */
  int script;      /* its index in `words`, or that of --busted; 0 if there is none */
  Action *actions; /* never freed */
  int action_count;
  int ranks;      /* 0 unless given */
  double timeout; /* 0 unless given */
  const char *trace_path;
  bool script_is_input;
  bool executes;
  bool prompt;
  bool busted;
  bool help;
  bool version;
  bool ignore_environment;
  bool tag_output;
  bool profile;
  char complaint[256]; /* empty unless the usage is bad */
} Options;

extern const char options_help[];

void options_parse(Options *options, int count, char **words);
/* Lua code that does what -e, -l and the script do, for the caller to free. */
Buffer options_as_lua(const Options *options);

#endif
