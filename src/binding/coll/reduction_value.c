#include "binding/coll/reduction_value.h"

#include "codec/codec.h"
#include "codec/plain.h"
#include "core/support/counters.h"

static Reduction *reduction_of(Operand *operand) {
  return CONTAINER_OF(operand, Reduction, operand);
}

static void apply_operator(lua_State *L) {
  double start = counters_begin_operator();
  operator_combine(L, SLOT_OPERATOR);
  counters_end_operator(start);
}

void reduction_value_combine(lua_State *L, const Reduction *reduction) {
  bool is_elementwise = reduction->op.kind != OPERATOR_FUNCTION && array_test(L, -1);
  apply_operator(L);
  if (is_elementwise) return;
  codec_copy(L, -1);
  lua_remove(L, -2);
}

static void encode(lua_State *L, void *context) {
  collective_encode(L, context, SLOT_RESULT);
}

static Payload *get(Operand *operand) {
  Reduction *reduction = reduction_of(operand);
  LuaCollective *collective = &reduction->base;
  if (collective->core.has_failed) return NULL;
  if (!reduction->is_encoded)
    reduction->is_encoded =
        collective_encode_plainly(collective, SLOT_RESULT) || collective_step(collective, encode);
  return reduction->is_encoded ? &collective->payload : NULL;
}

/* Leaves a value in SLOT_RESULT that shares nothing with any other. */
static void own(lua_State *L, Reduction *reduction) {
  if (reduction->is_rebuilt && !reduction->is_borrowed) return;
  if (reduction->is_rebuilt)
    codec_copy(L, SLOT_RESULT);
  else
    codec_decode(L, &reduction->base.payload);
  lua_replace(L, SLOT_RESULT);
  reduction->is_rebuilt = true;
  reduction->is_borrowed = false;
}

static void combine_received(lua_State *L, void *context) {
  Reduction *reduction = context;
  bool is_function = reduction->op.kind == OPERATOR_FUNCTION;
  bool replaces = reduction->placement == RECEIVED_REPLACES;
  if (!replaces && (is_function || !reduction->is_rebuilt)) own(L, reduction);
  if (reduction->placement == RECEIVED_GOES_RIGHT) lua_pushvalue(L, SLOT_RESULT);
  if (!plain_decode(L, reduction->base.received)) codec_decode(L, reduction->base.received);
  if (reduction->placement == RECEIVED_GOES_LEFT) lua_pushvalue(L, SLOT_RESULT);
  if (!replaces) apply_operator(L);
  lua_replace(L, SLOT_RESULT);
  reduction->is_rebuilt = true;
  reduction->is_borrowed = !replaces;
  reduction->is_encoded = false;
  /* The script, or the same operator in another collective, may run before this one goes on. */
  if (reduction->base.is_nonblocking || queue_count() > 1) own(L, reduction);
}

static void combine(Operand *operand, Payload *received, Placement placement) {
  Reduction *reduction = reduction_of(operand);
  reduction->base.received = received;
  reduction->placement = placement;
  collective_step(&reduction->base, combine_received);
}

static void store_own(lua_State *L, void *context) {
  own(L, context);
  values_store(L, SLOT_OUT);
}

static bool copy_plainly(const LuaCollective *collective, int slot) {
  if (!plain_copy(collective->L, collective->base + slot)) return false;
  lua_replace(collective->L, collective->base + SLOT_RESULT);
  return true;
}

static void deliver(Operand *operand, Payload *result) {
  Reduction *reduction = reduction_of(operand);
  LuaCollective *collective = &reduction->base;
  if (result || !reduction->is_rebuilt)
    collective_take_result(collective, result ? result : &collective->payload);
  else if (!lua_isnil(collective->L, collective->base + SLOT_OUT) ||
           (reduction->is_borrowed && !copy_plainly(collective, SLOT_RESULT)))
    collective_step(collective, store_own);
}

void reduction_value_take_over(Reduction *reduction) {
  payload_free(&reduction->base.payload);
  reduction->operand = (Operand){get, combine, deliver};
  reduction->is_rebuilt = true;
}

/* Rank 0 sends op(initial, value) in place of its value, and keeps a copy of `initial`. */
static void apply_initial(lua_State *L, Reduction *reduction) {
  if (reduction->base.core.comm->size > 1) {
    codec_copy(L, SLOT_EXTRA);
    own(L, reduction);
    lua_pushvalue(L, SLOT_RESULT);
    reduction_value_combine(L, reduction);
    lua_replace(L, SLOT_RESULT);
    reduction->is_encoded = false;
  }
  codec_copy(L, SLOT_EXTRA);
  lua_replace(L, SLOT_EXTRA);
}

/* The value is encoded if this rank starts by sending it, and copied if it starts by combining. */
static void plan(Reduction *reduction) {
  Collective *core = &reduction->base.core;
  Step first = {NOBODY, NOBODY, RECEIVED_REPLACES};
  if (core->comm->size > 1)
    first = schedule_step(reduction->schedule, core->comm->size, core->comm->rank, 0);
  bool scans = reduction->schedule != SCHEDULE_REDUCE;
  core->ballot.flags |= scans ? BALLOT_NEEDS_VERDICT : BALLOT_UP_THE_TREE;
  reduction->operand = (Operand){get, combine, deliver};
  reduction->is_rebuilt = first.receive_from != NOBODY && first.placement != RECEIVED_REPLACES;
  reduction->is_encoded = !reduction->is_rebuilt || first.send_to != NOBODY;
}

bool reduction_value_prepare_plainly(Reduction *reduction) {
  plan(reduction);
  return (!reduction->is_encoded || collective_encode_plainly(&reduction->base, SLOT_VALUE)) &&
         (!reduction->is_rebuilt || copy_plainly(&reduction->base, SLOT_VALUE));
}

void reduction_value_prepare(lua_State *L, Reduction *reduction) {
  plan(reduction);
  if (!lua_isnil(L, SLOT_OUT)) reduction->base.core.ballot.flags |= BALLOT_NEEDS_VERDICT;
  if (reduction->is_encoded) collective_encode(L, &reduction->base, SLOT_VALUE);
  if (reduction->is_rebuilt) {
    codec_copy(L, SLOT_VALUE);
    lua_replace(L, SLOT_RESULT);
  }
  if (!lua_isnil(L, SLOT_EXTRA)) apply_initial(L, reduction);
}

static bool run_scan(Reduction *reduction) {
  LuaCollective *collective = &reduction->base;
  if (!scan_run(&collective->core, &reduction->scan, &reduction->operand, reduction->schedule))
    return false;
  if (!lua_isnil(collective->L, collective->base + SLOT_EXTRA)) {
    lua_copy(collective->L, collective->base + SLOT_EXTRA, collective->base + SLOT_RESULT);
    reduction->is_rebuilt = true;
  }
  if (reduction->has_result) reduction->operand.deliver(&reduction->operand, NULL);
  return true;
}

bool reduction_value_run(Reduction *reduction) {
  if (reduction->schedule != SCHEDULE_REDUCE) return run_scan(reduction);
  return reduce_run(&reduction->base.core, &reduction->reduce, &reduction->operand,
                    reduction->base.root);
}
