/* The way forward for a user who asks one of our values for a name that it does not have. The
 * answer must be nil, and the error that follows is Lua's own. So the lookup notes what was
 * probably meant, and whoever reports an error asks for that note. */
#ifndef MPILUA_ARRAY_ADVICE_H
#define MPILUA_ARRAY_ADVICE_H

#include <lua.h>
#include <stdbool.h>

/* A name from NumPy, mpi4py or elsewhere, and what to write for it. */
typedef struct {
  const char *name, *instead;
} Habit;

/* The lists end with NULL, and may be NULL. */
typedef struct {
  const char *subject;       /* "arrays have" */
  const char *call_prefix;   /* "a:" */
  const char *field_prefix;  /* "a." */
  const char *const *fields; /* names that are not among the methods */
  const Habit *habits;
} Vocabulary;

extern const Vocabulary advice_for_arrays;

/* Notes the name if it is a habit, or near a field or a key of one of the `count` tables from the
 * absolute index `methods` on. That is also a warning, unless advice_restart has been called. */
void advice_on_missing_name(lua_State *L, const Vocabulary *vocabulary, int methods, int count,
                            const char *name);

/* Gives the table on top a metatable that does so for each name that it lacks. */
void advice_watch(lua_State *L, const Vocabulary *vocabulary);

/* Pushes the note for a message that speaks of nil: that on a name which it quotes, or else the
 * latest. Returns NULL and pushes nil if there is none. */
const char *advice_push_note(lua_State *L, const char *message);

/* Forgets all notes. For a caller that shows them by itself, as the prompt does. */
void advice_restart(lua_State *L);

#endif
