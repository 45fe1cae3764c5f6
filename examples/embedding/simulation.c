/* A simulation that owns MPI and leaves its analysis to a Lua script.
 *
 *   mpirun -n 4 simulation analysis.lua
 *
 * Heat spreads round a ring. The even and the odd ranks each simulate a ring of their own, with
 * different diffusivities. The script gets the ring's communicator and this rank's cells, with no
 * copy, and returns a function that is called as the simulation goes. */
#include <lauxlib.h>
#include <lualib.h>
#include <mpilua.h>
#include <stdio.h>

enum { CELLS = 240, STEPS = 300, STEPS_PER_ANALYSIS = 100 };

typedef struct {
  MPI_Comm comm;
  double diffusivity;
  int left, right; /* the neighbouring ranks */
  int first, count;
  double cells[CELLS + 2]; /* this rank's, between one of each neighbour's */
} Ring;

static void start_ring(Ring *ring) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  *ring = (Ring){.diffusivity = rank % 2 ? 0.25 : 0.125};
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &ring->comm);
  MPI_Comm_rank(ring->comm, &rank);
  MPI_Comm_size(ring->comm, &size);
  ring->left = (rank + size - 1) % size;
  ring->right = (rank + 1) % size;
  ring->first = CELLS * rank / size;
  ring->count = CELLS * (rank + 1) / size - ring->first;
  for (int i = 0; i < ring->count; i++) ring->cells[i + 1] = ring->first + i == CELLS / 2 ? 100 : 0;
}

static void advance(Ring *ring) {
  double *cells = ring->cells;
  MPI_Sendrecv(&cells[1], 1, MPI_DOUBLE, ring->left, 0, &cells[ring->count + 1], 1, MPI_DOUBLE,
               ring->right, 0, ring->comm, MPI_STATUS_IGNORE);
  MPI_Sendrecv(&cells[ring->count], 1, MPI_DOUBLE, ring->right, 0, &cells[0], 1, MPI_DOUBLE,
               ring->left, 0, ring->comm, MPI_STATUS_IGNORE);
  double before = cells[0];
  for (int i = 1; i <= ring->count; i++) {
    double here = cells[i];
    cells[i] += ring->diffusivity * (before - 2 * here + cells[i + 1]);
    before = here;
  }
}

/* Runs under lua_pcall, since mpilua's functions raise errors as Lua's do. */
static int simulate(lua_State *L) {
  Ring *ring = lua_touserdata(L, 1);
  luaL_openlibs(L);
  if (luaL_loadfile(L, lua_touserdata(L, 2)) != LUA_OK) return lua_error(L);
  mpilua_pushcomm(L, ring->comm);
  mpilua_wraparray(L, MPILUA_FLOAT64, 1, (size_t[]){(size_t)ring->count}, &ring->cells[1]);
  lua_pushnumber(L, ring->diffusivity);
  lua_call(L, 3, 1);
  for (int step = 1; step <= STEPS; step++) {
    advance(ring);
    if (step % STEPS_PER_ANALYSIS != 0) continue;
    lua_pushvalue(L, -1);
    lua_pushinteger(L, step);
    lua_call(L, 1, 0);
  }
  return 0;
}

static void fail(const char *message) {
  fprintf(stderr, "simulation: %s\n", message);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int count, char **words) {
  MPI_Init(&count, &words);
  if (count != 2) fail("name one Lua script");
  Ring ring;
  start_ring(&ring);

  lua_State *L = luaL_newstate();
  if (!L) fail("not enough memory");
  lua_pushcfunction(L, simulate);
  lua_pushlightuserdata(L, &ring);
  lua_pushlightuserdata(L, words[1]);
  if (lua_pcall(L, 2, 0, 0) != LUA_OK) fail(luaL_tolstring(L, -1, NULL));
  lua_close(L);

  MPI_Comm_free(&ring.comm);
  MPI_Finalize();
  return 0;
}
