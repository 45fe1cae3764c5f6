/* Fills the table of libedit's functions. */
#include "prompt/libedit.h"

#ifdef MPILUA_LIBEDIT
#include "base/library.h"

Libedit libedit;

const char *libedit_load(void) {
  static const LibraryFunction functions[] = {{"el_init", &libedit.init},
                                              {"el_end", &libedit.end},
                                              {"el_set", &libedit.set},
                                              {"el_get", &libedit.get},
                                              {"el_source", &libedit.source},
                                              {"el_resize", &libedit.resize},
                                              {"el_gets", &libedit.gets},
                                              {"el_line", &libedit.line},
                                              {"el_insertstr", &libedit.insertstr},
                                              {"history_init", &libedit.history_init},
                                              {"history_end", &libedit.history_end},
                                              {"history", &libedit.history},
                                              {NULL, NULL}};
  return library_load(MPILUA_LIBEDIT, functions);
}

#else

const char *libedit_load(void) {
  return "mpilua was built without it";
}

#endif
