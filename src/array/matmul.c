/* The matrix product, by a CBLAS that is loaded on first use. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "array/internal.h"
#include "array/options.h"

/* An m by k matrix times a k by n one. */
typedef struct {
  Dtype dtype;
  size_t m, k, n;
  const void *left, *right;
} Product;

#ifdef MPILUA_CBLAS
#include <cblas.h>
#include <sys/mman.h>

#include "base/library.h"

static struct {
  __typeof__(cblas_sgemm) *sgemm;
  __typeof__(cblas_dgemm) *dgemm;
  __typeof__(cblas_cgemm) *cgemm;
  __typeof__(cblas_zgemm) *zgemm;
  __typeof__(cblas_sgemv) *sgemv;
  __typeof__(cblas_dgemv) *dgemv;
  __typeof__(cblas_cgemv) *cgemv;
  __typeof__(cblas_zgemv) *zgemv;
} blas;

/* Left alone, a BLAS starts a thread for each core in every rank. It reads OMP_NUM_THREADS as it
 * loads, and prefers a variable of its own, so either lets the user ask for more. */
static const char *load_on_one_thread(void) {
  static const char threads[] = "OMP_NUM_THREADS";
  static const LibraryFunction functions[] = {
      {"cblas_sgemm", &blas.sgemm}, {"cblas_dgemm", &blas.dgemm}, {"cblas_cgemm", &blas.cgemm},
      {"cblas_zgemm", &blas.zgemm}, {"cblas_sgemv", &blas.sgemv}, {"cblas_dgemv", &blas.dgemv},
      {"cblas_cgemv", &blas.cgemv}, {"cblas_zgemv", &blas.zgemv}, {NULL, NULL}};
  bool is_unset = !getenv(threads);
  if (is_unset) setenv(threads, "1", 0);
  const char *cause = library_load(MPILUA_CBLAS, functions);
  if (is_unset) unsetenv(threads);
  return cause;
}

/* OpenBLAS maps a work area of 128 MiB for its first large product, and newer releases another as
 * they load. If it cannot, it tries for ever or ends the process. */
enum { ROOM_TO_LOAD = 176 << 20, ROOM_TO_WORK = 136 << 20 };
static const char NO_ROOM[] = "there is not enough memory for its work area of 128 MiB";

static bool has_room(size_t bytes) {
  void *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return room != MAP_FAILED && munmap(room, bytes) == 0;
}

/* Has the library take the area while the room is known to be there. */
static const char *claim_work_area(void) {
  enum { SIDE = 128, ELEMENTS = SIDE * SIDE };
  float *zeros = calloc(2, ELEMENTS * sizeof *zeros);
  bool may_claim = zeros && has_room(ROOM_TO_WORK);
  if (may_claim)
    blas.sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, SIDE, SIDE, SIDE, 1, zeros, SIDE, zeros,
               SIDE, 0, zeros + ELEMENTS, SIDE);
  free(zeros);
  return may_claim ? NULL : NO_ROOM;
}

static const char *load_blas(void) {
  static bool is_loaded;
  static bool is_ready;
  if (is_ready) return NULL;
  const char *cause = NULL;
  if (!is_loaded) cause = has_room(ROOM_TO_LOAD) ? load_on_one_thread() : NO_ROOM;
  is_loaded = !cause;
  if (is_loaded) cause = claim_work_area();
  is_ready = !cause;
  return cause;
}

#define MULTIPLY(letter, one, zero)                                                                \
  if (n == 1)                                                                                      \
    blas.letter##gemv(CblasRowMajor, CblasNoTrans, m, k, one, p->left, k, p->right, 1, zero, out,  \
                      1);                                                                          \
  else if (m == 1)                                                                                 \
    blas.letter##gemv(CblasRowMajor, CblasTrans, k, n, one, p->right, n, p->left, 1, zero, out,    \
                      1);                                                                          \
  else                                                                                             \
    blas.letter##gemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, one, p->left, k,         \
                      p->right, n, zero, out, n);                                                  \
  break

static void multiply(const Product *p, void *out) {
  static const float narrow[][2] = {{0, 0}, {1, 0}};
  static const double wide[][2] = {{0, 0}, {1, 0}};
  int m = (int)p->m;
  int k = (int)p->k;
  int n = (int)p->n;
  switch (p->dtype) {
  case DTYPE_FLOAT32: MULTIPLY(s, 1, 0);
  case DTYPE_FLOAT64: MULTIPLY(d, 1, 0);
  case DTYPE_COMPLEX64: MULTIPLY(c, narrow[1], narrow[0]);
  default: MULTIPLY(z, wide[1], wide[0]);
  }
}
#else
static const char *load_blas(void) {
  return "mpilua was built without one; install OpenBLAS with its headers (libopenblas-dev), and "
         "build again";
}

static void multiply(const Product *p, void *out) {
  (void)p;
  (void)out;
}
#endif

static void refuse(lua_State *L, const Array *left, const Array *right, const char *cause) {
  luaL_error(L, "matmul cannot multiply %s by %s: %s", array_describe(L, &left->layout),
             array_describe(L, &right->layout), cause);
}

/* A vector counts as a row on the left and as a column on the right, and the result lacks that
 * axis. */
static Product check_product(lua_State *L, const Array *left, const Array *right, Layout *result) {
  const Layout *a = &left->layout;
  const Layout *b = &right->layout;
  if (a->dtype != b->dtype || !dtype_is_float(dtype_part(a->dtype)))
    refuse(L, left, right, "they need one float or complex dtype; convert with astype");
  if (a->axes > 2 || b->axes > 2) refuse(L, left, right, "they must be matrices or vectors");
  Product product = {a->dtype, 1, a->shape[a->axes - 1], 1, left->data, right->data};
  if (product.k != b->shape[0]) refuse(L, left, right, "the inner lengths differ");
  *result = (Layout){.dtype = a->dtype};
  if (a->axes == 2) result->shape[result->axes++] = product.m = a->shape[0];
  if (b->axes == 2) result->shape[result->axes++] = product.n = b->shape[1];
  if (product.m > INT_MAX || product.k > INT_MAX || product.n > INT_MAX)
    refuse(L, left, right, "a BLAS takes lengths below 2^31");
  return product;
}

/* a:matmul(b [, {out}]) -> array or number */
static int matmul(lua_State *L) {
  lua_settop(L, 3);
  const Array *left = array_check(L, 1);
  const Array *right = array_check(L, 2);
  int given = options_read(L, 3, (const char *const[]){"out", NULL});
  Layout layout;
  Product product = check_product(L, left, right, &layout);
  bool is_number = layout.axes == 0;
  luaL_argcheck(L, !is_number || lua_isnil(L, given), 3,
                "two vectors give a number, not an array for out");
  if (is_number) layout.shape[layout.axes++] = 1;
  const char *cause = load_blas();
  if (cause) return luaL_error(L, "matmul needs a CBLAS: %s", cause);
  const Array *out = array_push_out(L, given, &layout);
  int result = lua_gettop(L);
  product.left = bulk_apart_from(L, left, out)->data;
  product.right = bulk_apart_from(L, right, out)->data;
  /* Some gemv multiply what is there by the zero that they are given, which keeps a NaN. */
  if (product.k == 0 || product.m == 1 || product.n == 1) memset(out->data, 0, out->bytes);
  if (product.k > 0 && out->count > 0) multiply(&product, out->data);
  lua_settop(L, result);
  if (is_number) array_push_element(L, layout.dtype, out->data);
  return 1;
}

const luaL_Reg matmul_methods[] = {{"matmul", matmul}, {NULL, NULL}};
