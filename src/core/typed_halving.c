/* Reduces a large array by recursive halving, and collects the result by recursive doubling.
 *
 * Cost: for each slab, 2 log2 P messages a rank that add up to twice its bytes. If P is no power of
 * two, the first few ranks pair up beforehand and one of each pair sits out.
 * Order: distances go 1, 2, 4, so the two operands always cover adjacent runs of ranks. Each
 * element is computed on one rank only, so all get the same bits. */
#include <string.h>

#include "base/allocate.h"
#include "core/bulk.h"
#include "core/typed.h"

enum { MOST_ROUNDS = 31 };

typedef struct {
  size_t first;
  size_t count;
} Range;

typedef struct {
  Call *call;
  Typed *typed;
  int audience;
  int players; /* a power of two */
  int pairs;
  int place; /* among the players: this rank's, or that of its mate */
  size_t element_size;
  char *incoming;
  const char *partial; /* the slab of the input until something has been combined, then `work` */
  char *work;
} Halving;

static int place_of(const Halving *halving, int rank) {
  return rank < 2 * halving->pairs ? rank / 2 : rank - halving->pairs;
}

/* Of a pair the lower rank plays, unless the other is the root. */
static int player_at(const Halving *halving, int place) {
  if (place >= halving->pairs) return place + halving->pairs;
  return 2 * place + (halving->audience == 2 * place + 1);
}

static Span span_of(const Halving *halving, const char *slab, Range range) {
  return (Span){(char *)slab + range.first * halving->element_size,
                range.count * halving->element_size};
}

/* Gives `partner` one range, and combines another with the partner's. */
static void trade(Halving *halving, int partner, Range given, Range kept) {
  Comm *comm = halving->call->comm;
  Span mine = span_of(halving, halving->partial, kept);
  bulk_swap(comm, partner, span_of(halving, halving->partial, given), partner,
            (Span){halving->incoming, mine.size});
  const void *left = partner > comm->rank ? mine.data : halving->incoming;
  const void *right = partner > comm->rank ? halving->incoming : mine.data;
  halving->typed->combine(halving->typed, span_of(halving, halving->work, kept).data, left, right,
                          kept.count);
  halving->partial = halving->work;
}

/* False if this rank has handed its share on toward the root, and is done. */
static bool share(Halving *halving, int distance, Range mine, Range theirs) {
  int partner = player_at(halving, halving->place ^ distance);
  bool to_all = halving->audience == EVERYONE;
  bool keeps = to_all || !((halving->place ^ place_of(halving, halving->audience)) & distance);
  bulk_swap(halving->call->comm, to_all || !keeps ? partner : NOBODY,
            span_of(halving, halving->work, mine), keeps ? partner : NOBODY,
            span_of(halving, halving->work, theirs));
  return keeps;
}

static void play(Halving *halving, Range whole) {
  Range kept[MOST_ROUNDS];
  Range given[MOST_ROUNDS];
  int round = 0;
  for (; 1 << round < halving->players; round++) {
    Range range = round ? kept[round - 1] : whole;
    Range lower = {range.first, range.count / 2};
    Range upper = {range.first + lower.count, range.count - lower.count};
    kept[round] = halving->place >> round & 1 ? upper : lower;
    given[round] = halving->place >> round & 1 ? lower : upper;
    trade(halving, player_at(halving, halving->place ^ 1 << round), given[round], kept[round]);
  }
  while (round-- > 0)
    if (!share(halving, 1 << round, kept[round], given[round])) return;
}

static void reduce_slab(Halving *halving, Range whole) {
  Comm *comm = halving->call->comm;
  int mate = comm->rank < 2 * halving->pairs ? comm->rank ^ 1 : NOBODY;
  int returns_to = halving->audience == EVERYONE ? mate : NOBODY;
  Span result = span_of(halving, halving->work, whole);
  if (player_at(halving, halving->place) != comm->rank) {
    bulk_swap(comm, mate, span_of(halving, halving->partial, whole), NOBODY, (Span){0});
    bulk_swap(comm, NOBODY, (Span){0}, returns_to, result);
    return;
  }
  if (mate != NOBODY) trade(halving, mate, (Range){0}, whole);
  play(halving, whole);
  bulk_swap(comm, returns_to, result, NOBODY, (Span){0});
  if (comm->size == 1) memmove(result.data, halving->partial, result.size);
}

static void reduce_slabs(Halving *halving, size_t slab_count, char *spare) {
  Typed *typed = halving->typed;
  for (size_t first = 0; first < typed->count; first += slab_count) {
    size_t offset = first * halving->element_size;
    halving->partial = (const char *)typed->input + offset;
    halving->work = typed->output ? (char *)typed->output + offset : spare;
    size_t left = typed->count - first;
    reduce_slab(halving, (Range){0, left < slab_count ? left : slab_count});
  }
}

static size_t slab_bytes(const Halving *halving) {
  size_t slab = (size_t)halving->players * TYPED_PIECE;
  size_t total = halving->typed->count * halving->element_size;
  if (slab > TYPED_LARGEST_SLAB) slab = TYPED_LARGEST_SLAB;
  return slab < total ? slab : total;
}

void typed_reduce_by_halving(Call *call, Typed *typed, int audience) {
  Halving halving = {.call = call, .typed = typed, .audience = audience, .players = 1};
  while (halving.players <= call->comm->size / 2) halving.players *= 2;
  halving.pairs = call->comm->size - halving.players;
  halving.place = place_of(&halving, call->comm->rank);
  halving.element_size = dtype_size(typed->dtype);
  size_t slab = slab_bytes(&halving);
  size_t room = typed->output ? slab : 2 * slab;
  halving.incoming = allocate_large(room);
  if (!halving.incoming) call_fail(call, "not enough memory");
  if (typed->builtin == BUILTIN_COUNT) call->ballot.flags |= BALLOT_NEEDS_VERDICT;
  if (call_agree(call))
    reduce_slabs(&halving, slab / halving.element_size, halving.incoming + slab);
  free(halving.incoming);
}
