/* Lets the executable watch every communicating call, for --timeout, --profile and --trace. With no
 * observer, a call pays one branch. */
#ifndef MPILUA_BINDING_CALL_OBSERVER_H
#define MPILUA_BINDING_CALL_OBSERVER_H

#include <lua.h>
#include <stdbool.h>

enum { SITE_SIZE = LUA_IDSIZE + 16 };

/* Neither function may raise or communicate. They come in pairs, also when the call fails, and
 * never nest. A workflow shows as the calls it is made of, under its own name and call site; all
 * but the first of them are sequels. `call` and `site`, as "allreduce" and "job.lua:12", are not
 * kept alive. */
typedef struct {
  void (*begin)(const char *call, const char *site, bool is_sequel);
  void (*end)(void);
} Observer;

extern const Observer *observer_current;

/* NULL for none. The observer is not copied. */
void observer_set(const Observer *observer);

#endif
