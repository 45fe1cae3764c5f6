/* A finalizer cannot simply free an array's block: another finalizer may still use the array, or
 * keep it for good. So the array has no finalizer. Its block belongs to an Owner, which has one and
 * holds the array as a weak key. Lua removes a weak key only when no finalizer can reach it. */
#include "array/storage.h"

#include <lauxlib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/queue.h>

#include "base/allocate.h"

enum {
  LEAST_ALLOWANCE = 4 << 20,
  USUAL_ALLOWANCE = 32 << 20,
  SMALL_HEAP_FACTOR = 32,
  MOST_SPARE_BYTES = 32 << 20
};
enum { NO_FILE = -1 };
enum { OWNER_METATABLE = 1, WEAK_KEYS_METATABLE, LEDGER_VALUES = WEAK_KEYS_METATABLE };

/* Outside Lua's memory, since the last blocks are freed while Lua frees that. */
typedef struct Record {
  LIST_ENTRY(Record) link;
  void *block;
  size_t size;
  bool is_mapped;
} Record;

typedef struct {
  Record *record;
} Owner;

typedef struct {
  LIST_HEAD(, Record) records;
  size_t growth; /* bytes of blocks gained since the last collection that we asked for */
  /* Freeing a collection's blocks all at once makes malloc return them to the system, and faulting
   * them in again costs more than most arithmetic. So some wait here for the next arrays. */
  LIST_HEAD(, Record) spares;
  size_t spare_bytes;
  lua_State *main_thread;
  lua_Alloc allocate; /* the state's own allocator, once the state is closing */
  void *allocator_data;
} Ledger;

static const char ledger_key;

static void free_record(Record *record) {
  if (record->is_mapped)
    munmap(record->block, record->size);
  else
    free(record->block);
  free(record);
}

static void release(Ledger *ledger, Record *record) {
  ledger->growth -= record->size < ledger->growth ? record->size : ledger->growth;
  LIST_REMOVE(record, link);
  if (record->is_mapped || ledger->spare_bytes + record->size > MOST_SPARE_BYTES) {
    free_record(record);
    return;
  }
  ledger->spare_bytes += record->size;
  LIST_INSERT_HEAD(&ledger->spares, record, link);
}

static Record *unlist_spare(Ledger *ledger, Record *spare) {
  LIST_REMOVE(spare, link);
  ledger->spare_bytes -= spare->size;
  return spare;
}

/* Frees spares worth at least `size` bytes, if there are as many. */
static void free_spares(Ledger *ledger, size_t size) {
  Record *spare = LIST_FIRST(&ledger->spares);
  for (size_t freed = 0; spare && freed < size;) {
    Record *next = LIST_NEXT(spare, link);
    freed += spare->size;
    free_record(unlist_spare(ledger, spare));
    spare = next;
  }
}

/* Returns the latest spare of exactly that size. If there is none, frees spares worth as much. */
static Record *take_spare(Ledger *ledger, size_t size) {
  for (Record *spare = LIST_FIRST(&ledger->spares); spare; spare = LIST_NEXT(spare, link))
    if (spare->size == size) return unlist_spare(ledger, spare);
  free_spares(ledger, size);
  return NULL;
}

static int finalize_owner(lua_State *L) {
  Owner *owner = lua_touserdata(L, 1);
  if (!owner->record) return 0;
  lua_getiuservalue(L, 1, 1);
  lua_pushnil(L);
  if (lua_next(L, -2)) {
    lua_getmetatable(L, 1);
    lua_setmetatable(L, 1); /* asks to be finalized again */
    return 0;
  }
  release(lua_touserdata(L, lua_upvalueindex(1)), owner->record);
  owner->record = NULL;
  return 0;
}

/* A closing state runs all finalizers and then frees all objects, the ledger among them. Only its
 * allocator gets to see that moment, from which on no Lua code can touch an array. */
static void *allocate_while_closing(void *data, void *memory, size_t old_size, size_t size) {
  Ledger *ledger = data;
  if (memory && size == 0 && (uintptr_t)ledger - (uintptr_t)memory < old_size) {
    lua_setallocf(ledger->main_thread, ledger->allocate, ledger->allocator_data);
    for (Record *record = LIST_FIRST(&ledger->records), *next = NULL; record; record = next) {
      next = LIST_NEXT(record, link);
      free_record(record);
    }
    free_spares(ledger, SIZE_MAX);
  }
  return ledger->allocate(ledger->allocator_data, memory, old_size, size);
}

static int finalize_ledger(lua_State *L) {
  Ledger *ledger = lua_touserdata(L, 1);
  ledger->allocate = lua_getallocf(L, &ledger->allocator_data);
  lua_setallocf(L, allocate_while_closing, ledger);
  return 0;
}

static void collect(lua_State *L, Ledger *ledger) {
  lua_gc(L, LUA_GCCOLLECT);
  ledger->growth = 0;
}

/* Lua does not see blocks, and steps would not do: in generational mode they never reach an array
 * that has grown old. A full collection costs in proportion to Lua's own heap, so one is due when
 * blocks have grown by a multiple of that. While the heap is small, collecting early even pays: the
 * next array gets a block that is still in the cache. */
static bool collection_is_due(lua_State *L, const Ledger *ledger, size_t size) {
  size_t growth = ledger->growth + size;
  if (growth <= LEAST_ALLOWANCE || lua_gc(L, LUA_GCISRUNNING) != 1) return false;
  size_t heap = 1024 * (size_t)lua_gc(L, LUA_GCCOUNT);
  return growth > (growth > USUAL_ALLOWANCE ? 2 : SMALL_HEAP_FACTOR) * heap;
}

/* With the array and the ledger on top, makes an Owner the array's user value. */
static Owner *attach_owner(lua_State *L) {
  int array = lua_absindex(L, -2);
  int ledger = array + 1;
  Owner *owner = lua_newuserdatauv(L, sizeof *owner, 1);
  owner->record = NULL;
  lua_createtable(L, 0, 1);
  lua_getiuservalue(L, ledger, WEAK_KEYS_METATABLE);
  lua_setmetatable(L, -2);
  lua_pushvalue(L, array);
  lua_pushboolean(L, true);
  lua_rawset(L, -3);
  lua_setiuservalue(L, -2, 1);
  lua_getiuservalue(L, ledger, OWNER_METATABLE);
  lua_setmetatable(L, -2);
  lua_setiuservalue(L, array, 1);
  return owner;
}

static void *map_file(size_t size, int file) {
  void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  return block == MAP_FAILED ? NULL : block;
}

static Record *new_record(Ledger *ledger, size_t size, void **adopted, int file) {
  Record *record = take_spare(ledger, size);
  if (record && !adopted && file == NO_FILE) return record;
  if (record) free_record(record);
  record = allocate_large(sizeof *record);
  if (!record) return NULL;
  *record = (Record){.size = size, .is_mapped = file != NO_FILE};
  record->block = adopted             ? *adopted
                  : record->is_mapped ? map_file(size, file)
                                      : allocate_large(size);
  if (adopted) *adopted = NULL;
  if (record->block) return record;
  free(record);
  return NULL;
}

static void *attach(lua_State *L, size_t size, void **adopted, int file) {
  luaL_checkstack(L, 5, NULL);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &ledger_key);
  Ledger *ledger = lua_touserdata(L, -1);
  if (collection_is_due(L, ledger, size)) collect(L, ledger);
  Owner *owner = attach_owner(L);
  lua_pop(L, 1);
  owner->record = new_record(ledger, size, adopted, file);
  if (!owner->record) {
    collect(L, ledger);
    free_spares(ledger, SIZE_MAX);
    owner->record = new_record(ledger, size, adopted, file);
    if (!owner->record) return NULL;
  }
  LIST_INSERT_HEAD(&ledger->records, owner->record, link);
  ledger->growth += size;
  return owner->record->block;
}

void *storage_attach(lua_State *L, size_t size, void **adopted) {
  return attach(L, size, adopted, NO_FILE);
}

void *storage_attach_file(lua_State *L, size_t size, int file) {
  return attach(L, size, NULL, file);
}

/* Replaces the value on top by a metatable that has it as its only field. */
static void wrap_in_metatable(lua_State *L, const char *field) {
  lua_createtable(L, 0, 1);
  lua_insert(L, -2);
  lua_setfield(L, -2, field);
}

void storage_open(lua_State *L) {
  Ledger *ledger = lua_newuserdatauv(L, sizeof *ledger, LEDGER_VALUES);
  lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  *ledger = (Ledger){.main_thread = lua_tothread(L, -1)};
  lua_pop(L, 1);
  lua_pushvalue(L, -1);
  lua_pushcclosure(L, finalize_owner, 1);
  wrap_in_metatable(L, "__gc");
  lua_setiuservalue(L, -2, OWNER_METATABLE);
  lua_pushliteral(L, "k");
  wrap_in_metatable(L, "__mode");
  lua_setiuservalue(L, -2, WEAK_KEYS_METATABLE);
  lua_pushcfunction(L, finalize_ledger);
  wrap_in_metatable(L, "__gc");
  /* Anchored before it can be finalized, which must not happen until the state closes. */
  lua_pushvalue(L, -2);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &ledger_key);
  lua_setmetatable(L, -2);
  lua_pop(L, 1);
}
