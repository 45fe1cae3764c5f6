/* Shared libraries that are loaded when a job first needs them. See cmake/optional_library.cmake.
 */
#ifndef MPILUA_BASE_LIBRARY_H
#define MPILUA_BASE_LIBRARY_H

typedef struct {
  const char *name; /* NULL ends a list */
  void *pointer;    /* the address of the function pointer to set */
} LibraryFunction;

/* Sets every pointer, and returns NULL; or else returns the loader's complaint. */
const char *library_load(const char *path, const LibraryFunction *functions);

#endif
