#include "vector/value.h"

#include <lua.h>

static const Outcome always_raises = {.raises = NODE_ONES};

static Outcome safe(ValueType type, NodeId node) {
  return (Outcome){value_of(type, node), NODE_ZERO};
}

NodeId value_truth(Value value) {
  if (value.type == VALUE_BOOLEAN) return value.node;
  return value.type == VALUE_NIL ? NODE_ZERO : NODE_ONES;
}

NodeId value_as_float(Graph *graph, Value number) {
  return number.type == VALUE_FLOAT ? number.node : graph_unary(graph, STEP_TO_FLOAT, number.node);
}

Outcome value_as_integer(Graph *graph, Value value) {
  if (value.type == VALUE_INTEGER) return safe(VALUE_INTEGER, value.node);
  if (value.type != VALUE_FLOAT) return always_raises;
  /* Only a float that is an integer survives the round trip: all out of range become the lowest. */
  Value integer = value_of(VALUE_INTEGER, graph_unary(graph, STEP_TO_INTEGER, value.node));
  NodeId exact = graph_binary(graph, STEP_EQUAL, value_as_float(graph, integer), value.node);
  return (Outcome){integer, graph_not(graph, exact)};
}

static NodeId negate_integer(Graph *graph, NodeId integer) {
  return graph_binary(graph, STEP_INTEGER_SUBTRACT, NODE_ZERO, integer);
}

static NodeId on_bits(Graph *graph, int operation, NodeId left, NodeId right) {
  switch (operation) {
  case LUA_OPBAND: return graph_and(graph, left, right);
  case LUA_OPBOR: return graph_or(graph, left, right);
  case LUA_OPBXOR: return graph_binary(graph, STEP_XOR, left, right);
  case LUA_OPSHL: return graph_binary(graph, STEP_INTEGER_SHIFT, left, right);
  case LUA_OPSHR:
    return graph_binary(graph, STEP_INTEGER_SHIFT, left, negate_integer(graph, right));
  default: return graph_not(graph, left);
  }
}

static Outcome bitwise(Graph *graph, int operation, Value left, Value right) {
  Outcome first = value_as_integer(graph, left);
  Outcome second = value_as_integer(graph, right);
  NodeId bits = on_bits(graph, operation, first.value.node, second.value.node);
  return (Outcome){value_of(VALUE_INTEGER, bits), graph_or(graph, first.raises, second.raises)};
}

static Outcome on_integers(Graph *graph, int operation, NodeId left, NodeId right) {
  static const StepKind steps[] = {[LUA_OPADD] = STEP_INTEGER_ADD,
                                   [LUA_OPSUB] = STEP_INTEGER_SUBTRACT,
                                   [LUA_OPMUL] = STEP_INTEGER_MULTIPLY,
                                   [LUA_OPMOD] = STEP_INTEGER_MODULO,
                                   [LUA_OPIDIV] = STEP_INTEGER_DIVIDE};
  if (operation == LUA_OPUNM) return safe(VALUE_INTEGER, negate_integer(graph, left));
  Outcome outcome = safe(VALUE_INTEGER, graph_binary(graph, steps[operation], left, right));
  if (operation == LUA_OPMOD || operation == LUA_OPIDIV)
    outcome.raises = graph_binary(graph, STEP_INTEGER_EQUAL, right, NODE_ZERO);
  return outcome;
}

static NodeId on_floats(Graph *graph, int operation, NodeId left, NodeId right) {
  static const StepKind steps[] = {
      [LUA_OPADD] = STEP_ADD,    [LUA_OPSUB] = STEP_SUBTRACT, [LUA_OPMUL] = STEP_MULTIPLY,
      [LUA_OPMOD] = STEP_MODULO, [LUA_OPPOW] = STEP_POWER,    [LUA_OPDIV] = STEP_DIVIDE};
  if (operation == LUA_OPUNM) return graph_binary(graph, STEP_XOR, left, graph_float(graph, -0.0));
  if (operation == LUA_OPIDIV)
    return graph_unary(graph, STEP_FLOOR, graph_binary(graph, STEP_DIVIDE, left, right));
  if (operation == LUA_OPPOW && right == graph_float(graph, 2))
    return graph_binary(graph, STEP_MULTIPLY, left, left);
  return graph_binary(graph, steps[operation], left, right);
}

Outcome value_arithmetic(Graph *graph, int operation, Value left, Value right) {
  if (operation == LUA_OPUNM || operation == LUA_OPBNOT) right = left;
  if (!value_is_number(left) || !value_is_number(right)) return always_raises;
  if (operation >= LUA_OPBAND && operation != LUA_OPUNM)
    return bitwise(graph, operation, left, right);
  if (left.type == VALUE_INTEGER && right.type == VALUE_INTEGER && operation != LUA_OPPOW &&
      operation != LUA_OPDIV)
    return on_integers(graph, operation, left.node, right.node);
  NodeId first = value_as_float(graph, left);
  return safe(VALUE_FLOAT, on_floats(graph, operation, first, value_as_float(graph, right)));
}

static NodeId compare_integers(Graph *graph, int operation, NodeId first, NodeId second) {
  if (operation == LUA_OPEQ) return graph_binary(graph, STEP_INTEGER_EQUAL, first, second);
  if (operation == LUA_OPLT) return graph_binary(graph, STEP_INTEGER_LESS, first, second);
  return graph_not(graph, graph_binary(graph, STEP_INTEGER_LESS, second, first));
}

static bool is_exact_as_float(const Graph *graph, Value number) {
  const uint64_t limit = (uint64_t)1 << 53;
  return number.type == VALUE_FLOAT || (graph_is_constant(graph, number.node) &&
                                        graph->nodes[number.node].bits + limit <= 2 * limit);
}

/* Lua compares an integer with a float by their exact values, which converting would round. */
static NodeId compare_numbers(Graph *graph, int operation, Value left, Value right) {
  static const StepKind steps[] = {
      [LUA_OPEQ] = STEP_EQUAL, [LUA_OPLT] = STEP_LESS, [LUA_OPLE] = STEP_LESS_EQUAL};
  if (left.type == VALUE_INTEGER && right.type == VALUE_INTEGER)
    return compare_integers(graph, operation, left.node, right.node);
  NodeId first = NODE_ZERO;
  NodeId second = NODE_ZERO;
  if (!is_exact_as_float(graph, left)) {
    first = graph_binary(graph, STEP_MIXED_DIFFERENCE, left.node, right.node);
  } else if (!is_exact_as_float(graph, right)) {
    second = graph_binary(graph, STEP_MIXED_DIFFERENCE, right.node, left.node);
  } else {
    first = value_as_float(graph, left);
    second = value_as_float(graph, right);
  }
  return graph_binary(graph, steps[operation], first, second);
}

Outcome value_compare(Graph *graph, int operation, Value left, Value right) {
  if (value_is_number(left) && value_is_number(right))
    return safe(VALUE_BOOLEAN, compare_numbers(graph, operation, left, right));
  if (operation != LUA_OPEQ) return always_raises;
  if (left.type != right.type) return safe(VALUE_BOOLEAN, NODE_ZERO);
  return safe(VALUE_BOOLEAN, compare_integers(graph, LUA_OPEQ, left.node, right.node));
}

Value value_load(Graph *graph, Dtype dtype, NodeId input) {
  if (dtype == DTYPE_BOOL) return value_of(VALUE_BOOLEAN, negate_integer(graph, input));
  return value_of(dtype_is_integer(dtype) ? VALUE_INTEGER : VALUE_FLOAT, input);
}

Outcome value_store(Graph *graph, Dtype dtype, Value result) {
  if (dtype_is_integer(dtype)) return value_as_integer(graph, result);
  if (dtype == DTYPE_BOOL)
    return result.type == VALUE_BOOLEAN ? safe(VALUE_BOOLEAN, result.node) : always_raises;
  if (!value_is_number(result)) return always_raises;
  return safe(VALUE_FLOAT, value_as_float(graph, result));
}
