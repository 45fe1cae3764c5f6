/* The names that could complete what has been typed. */
#ifndef MPILUA_PROMPT_CANDIDATES_H
#define MPILUA_PROMPT_CANDIDATES_H

#include <stdio.h>

typedef struct {
  char *names; /* each ended by '\n' */
  size_t count;
  size_t typed;  /* bytes at the start of each that are on the line already */
  size_t common; /* bytes at the start that all of them share */
  size_t longest;
} Candidates;

/* From the lines of a Completer, which the result points into. */
Candidates candidates_parse(char *lines);

/* Prints them in columns, below the line being edited. */
void candidates_list(const Candidates *candidates, FILE *screen, int screen_width);

#endif
