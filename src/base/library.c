#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

const char *library_load(const char *path, const LibraryFunction *functions) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) return dlerror();
  for (; functions->name; functions++) {
    void *address = dlsym(library, functions->name);
    if (!address) return dlerror();
    memcpy(functions->pointer, &address, sizeof address);
  }
  return NULL;
}
