#include "core/coll/array_halving.h"

enum { MOST_ROUNDS = 31 };

typedef struct {
  size_t first;
  size_t count;
} Range;

typedef struct {
  ArrayReduction *reduction;
  int rank;
  int players; /* a power of two */
  int pairs;
  int place;           /* among the players: this rank's, or that of its mate */
  const char *partial; /* the slab of the input until something has been combined, then `work` */
  char *work;
} Halving;

static int count_players(int size) {
  return 1 << (31 - __builtin_clz((unsigned)size));
}

static int place_of(const Halving *halving, int rank) {
  return rank < 2 * halving->pairs ? rank / 2 : rank - halving->pairs;
}

/* Of a pair the lower rank plays, unless the other is the root. */
static int player_at(const Halving *halving, int place) {
  if (place >= halving->pairs) return place + halving->pairs;
  return 2 * place + (halving->reduction->root == 2 * place + 1);
}

static Span span_of(const Halving *halving, const char *slab, Range range) {
  size_t size = dtype_size(halving->reduction->dtype);
  return (Span){(char *)slab + range.first * size, range.count * size};
}

static void swap(const Halving *halving, int destination, Span sent, int source, Span received) {
  array_plan_round(halving->reduction,
                   (ArrayRound){destination, sent, source, .received = received});
}

/* Gives `partner` one range, and combines another with the partner's. */
static void trade(Halving *halving, int partner, Range given, Range kept) {
  Span mine = span_of(halving, halving->partial, kept);
  char *theirs = halving->reduction->scratch;
  bool is_lower = halving->rank < partner;
  array_plan_round(halving->reduction,
                   (ArrayRound){partner, span_of(halving, halving->partial, given), partner,
                                (Span){theirs, mine.size}, span_of(halving, halving->work, kept),
                                is_lower ? mine.data : theirs, is_lower ? theirs : mine.data});
  halving->partial = halving->work;
}

/* False if this rank has handed its share on toward the root, and is done. */
static bool share(Halving *halving, int distance, Range mine, Range theirs) {
  int root = halving->reduction->root;
  int partner = player_at(halving, halving->place ^ distance);
  bool keeps = root == EVERYONE || !((halving->place ^ place_of(halving, root)) & distance);
  swap(halving, root == EVERYONE || !keeps ? partner : NOBODY,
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

static void plan_slab(ArrayReduction *reduction) {
  const Comm *comm = reduction->collective->comm;
  Halving halving = {reduction, comm->rank, .players = count_players(comm->size)};
  halving.pairs = comm->size - halving.players;
  halving.place = place_of(&halving, comm->rank);
  halving.partial = reduction->input + reduction->offset;
  halving.work = reduction->output ? reduction->output + reduction->offset
                                   : reduction->scratch + reduction->slab;
  Range whole = {0, array_slab_bytes(reduction) / dtype_size(reduction->dtype)};
  Span result = span_of(&halving, halving.work, whole);
  int mate = comm->rank < 2 * halving.pairs ? comm->rank ^ 1 : NOBODY;
  int returns_to = reduction->root == EVERYONE ? mate : NOBODY;
  if (comm->size == 1) {
    array_plan_round(
        reduction, (ArrayRound){NOBODY, .source = NOBODY, .out = result, .left = halving.partial});
  } else if (player_at(&halving, halving.place) != comm->rank) {
    swap(&halving, mate, span_of(&halving, halving.partial, whole), NOBODY, (Span){0});
    swap(&halving, NOBODY, (Span){0}, returns_to, result);
  } else {
    if (mate != NOBODY) trade(&halving, mate, (Range){0}, whole);
    play(&halving, whole);
    swap(&halving, returns_to, result, NOBODY, (Span){0});
  }
}

bool array_halving_run(ArrayReduction *reduction) {
  size_t slab = (size_t)count_players(reduction->collective->comm->size) * ARRAY_PIECE;
  if (slab > ARRAY_LARGEST_SLAB) slab = ARRAY_LARGEST_SLAB;
  return array_run_slabs(reduction, slab, reduction->output ? 1 : 2, plan_slab);
}
