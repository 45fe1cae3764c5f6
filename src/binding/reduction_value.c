/* Reducing whole values: they are rebuilt, handed to the operator, and serialized again. */
#include "binding/reduction.h"
#include "codec/codec.h"
#include "core/scan.h"
#include "core/support/counters.h"

static Reduction *reduction_of(Cargo *cargo) {
  return CONTAINER_OF(cargo, Reduction, cargo);
}

void reduction_combine(lua_State *L) {
  double start = counters_begin_operator();
  operator_combine(L, SLOT_OPERATOR);
  counters_end_operator(start);
}

static void encode_result(lua_State *L, void *context) {
  Reduction *reduction = context;
  payload_encode(L, SLOT_RESULT, &reduction->collective.parcel, reduction->collective.call.comm);
  lua_replace(L, SLOT_ANCHOR);
}

static bool pack_scalar(Collective *collective) {
  collective->parcel.head.size = collective->parcel.pieces.size = 0;
  return codec_encode_scalar(collective->L, SLOT_RESULT, &collective->parcel);
}

static Parcel *pack(Cargo *cargo) {
  Reduction *reduction = reduction_of(cargo);
  Collective *collective = &reduction->collective;
  if (collective->call.has_failed) return NULL;
  if (!reduction->is_packed)
    reduction->is_packed = pack_scalar(collective) || collective_step(collective, encode_result);
  return reduction->is_packed ? &collective->parcel : NULL;
}

/* The operator owns its operands, so this rank's is a copy like any other. */
static void unpack(lua_State *L, Reduction *reduction) {
  if (reduction->is_unpacked) return;
  codec_decode(L, &reduction->collective.parcel);
  lua_replace(L, SLOT_RESULT);
  reduction->is_unpacked = true;
}

static void combine_received(lua_State *L, void *context) {
  Reduction *reduction = context;
  bool replaces = reduction->placement == RECEIVED_REPLACES;
  if (!replaces) unpack(L, reduction);
  if (reduction->placement == RECEIVED_GOES_RIGHT) lua_pushvalue(L, SLOT_RESULT);
  codec_decode(L, reduction->collective.received);
  if (reduction->placement == RECEIVED_GOES_LEFT) lua_pushvalue(L, SLOT_RESULT);
  if (!replaces) reduction_combine(L);
  lua_replace(L, SLOT_RESULT);
}

static bool absorb_scalar(Reduction *reduction, Parcel *received, Placement placement) {
  lua_State *L = reduction->collective.L;
  if (reduction->op.kind != OPERATOR_BUILTIN || !reduction->is_unpacked) return false;
  if (placement == RECEIVED_GOES_RIGHT) lua_pushvalue(L, SLOT_RESULT);
  bool done = codec_decode_scalar(L, received);
  if (placement == RECEIVED_GOES_LEFT) lua_pushvalue(L, SLOT_RESULT);
  if (done && placement != RECEIVED_REPLACES) {
    done = operator_combine_scalars(L, reduction->op.builtin);
    counters.operator_calls += done;
  }
  if (done) lua_copy(L, -1, SLOT_RESULT);
  lua_settop(L, SLOT_COUNT);
  return done;
}

static void absorb(Cargo *cargo, Parcel *received, Placement placement) {
  Reduction *reduction = reduction_of(cargo);
  reduction->collective.received = received;
  reduction->placement = placement;
  if (!absorb_scalar(reduction, received, placement))
    collective_step(&reduction->collective, combine_received);
  reduction->is_unpacked = true;
  reduction->is_packed = false;
}

/* Rank 0 too rebuilds the result, while the others do, so that all have the same. */
static void deliver(Cargo *cargo, Parcel *result) {
  Collective *collective = &reduction_of(cargo)->collective;
  lua_State *L = collective->L;
  collective->received = result;
  if (lua_isnil(L, SLOT_OUT) && codec_decode_scalar(L, result))
    lua_replace(L, SLOT_RESULT);
  else
    collective_step(collective, collective_decode_received);
}

static bool is_plain_operand(lua_State *L, Builtin builtin) {
  if (builtin <= BUILTIN_MAX) return lua_type(L, SLOT_VALUE) == LUA_TNUMBER;
  if (builtin <= BUILTIN_LXOR) return lua_isboolean(L, SLOT_VALUE);
  return builtin <= BUILTIN_BXOR && lua_isinteger(L, SLOT_VALUE);
}

bool reduction_prepare_scalar(Reduction *reduction) {
  lua_State *L = reduction->collective.L;
  if (!is_plain_operand(L, reduction->op.builtin)) return false;
  if (!lua_isnil(L, SLOT_OUT) || !lua_isnil(L, SLOT_EXTRA)) return false;
  lua_copy(L, SLOT_VALUE, SLOT_RESULT);
  reduction->is_unpacked = true;
  return true;
}

static bool will_combine(const Reduction *reduction) {
  const Comm *comm = reduction->collective.call.comm;
  return reduction->schedule != SCHEDULE_EXSCAN && comm->size > 1 &&
         schedule_step(reduction->schedule, comm->size, comm->rank, 0).receive_from != NOBODY;
}

/* Rank 0 sends op(initial, value) in place of its value, and keeps a copy of `initial`. */
static void apply_initial(lua_State *L, Reduction *reduction) {
  if (reduction->collective.call.comm->size > 1) {
    codec_copy(L, SLOT_EXTRA);
    unpack(L, reduction);
    lua_pushvalue(L, SLOT_RESULT);
    reduction_combine(L);
    lua_replace(L, SLOT_RESULT);
    encode_result(L, reduction);
  }
  codec_copy(L, SLOT_EXTRA);
  lua_replace(L, SLOT_EXTRA);
}

void reduction_prepare_value(lua_State *L, Reduction *reduction) {
  Call *call = &reduction->collective.call;
  bool scans = reduction->schedule != SCHEDULE_REDUCE;
  call->ballot.flags |= BALLOT_COMBINES_ONCE;
  if (scans || !lua_isnil(L, SLOT_OUT)) call->ballot.flags |= BALLOT_NEEDS_VERDICT;
  lua_copy(L, SLOT_VALUE, SLOT_RESULT);
  encode_result(L, reduction);
  reduction->is_packed = true;
  if (will_combine(reduction)) unpack(L, reduction);
  if (!lua_isnil(L, SLOT_EXTRA)) apply_initial(L, reduction);
}

static void store_scanned(lua_State *L, void *context) {
  Reduction *reduction = context;
  if (lua_isnil(L, SLOT_EXTRA))
    unpack(L, reduction);
  else
    lua_copy(L, SLOT_EXTRA, SLOT_RESULT);
  payload_store(L, SLOT_OUT);
}

/* Packing the last result makes one that cannot be sent an error at any rank count. */
static void run_scan(Reduction *reduction) {
  Collective *collective = &reduction->collective;
  bool is_good = scan_cargo(&collective->call, reduction->schedule, &reduction->cargo);
  if (!collective->call.needs_verdict || !reduction->has_result) return;
  if ((is_good || collective->call.comm->rank == 0) && pack(&reduction->cargo))
    collective_step(collective, store_scanned);
}

void reduction_run_value(Reduction *reduction, int audience) {
  reduction->cargo = (Cargo){pack, absorb, deliver, audience};
  if (reduction->schedule == SCHEDULE_REDUCE)
    tree_pass(&reduction->collective.call, &reduction->cargo);
  else
    run_scan(reduction);
}
