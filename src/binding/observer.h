/* Lets the executable watch every communicating call, for --timeout, --profile and --trace. With no
 * observer, a call pays one branch. */
#ifndef MPILUA_BINDING_OBSERVER_H
#define MPILUA_BINDING_OBSERVER_H

#include <lua.h>

enum { SITE_SIZE = LUA_IDSIZE + 16 };

/* Neither function may raise or communicate. They come in pairs, also when the call fails, and
 * never nest. A workflow shows as the calls it is made of, under its own name and call site. */
typedef struct {
  void (*begin)(const char *call, const char *site); /* "allreduce", "job.lua:12"; not kept alive */
  void (*end)(void);
} Observer;

extern const Observer *observer_current;

/* NULL for none. The observer is not copied. */
void observer_set(const Observer *observer);

#endif
