#include "vector/graph.h"

#include <string.h>

static NodeId intern(Graph *graph, Node node) {
  for (int id = 0; id < graph->count; id++)
    if (memcmp(&graph->nodes[id], &node, sizeof node) == 0) return (NodeId)id;
  if (graph->count == GRAPH_MAX_NODES) {
    graph->overflowed = true;
    return NODE_ZERO;
  }
  graph->nodes[graph->count] = node;
  return (NodeId)graph->count++;
}

static NodeId constant(Graph *graph, uint64_t bits) {
  return intern(graph, (Node){.kind = STEP_CONSTANT, .bits = bits});
}

void graph_start(Graph *graph) {
  graph->count = 0;
  graph->overflowed = false;
  constant(graph, 0);
  constant(graph, UINT64_MAX);
}

NodeId graph_input(Graph *graph, int number) {
  return intern(graph, (Node){.kind = STEP_INPUT, .bits = (uint64_t)number});
}

NodeId graph_integer(Graph *graph, int64_t value) {
  return constant(graph, (uint64_t)value);
}

NodeId graph_float(Graph *graph, double value) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return constant(graph, bits);
}

/* Constants are folded by running the step itself, so that folding cannot change an answer. */
static NodeId add_step(Graph *graph, StepKind kind, NodeId first, NodeId second, NodeId third) {
  Node node = {.kind = (uint16_t)kind, .operands = {first, second, third}};
  for (int i = 0; i < STEP_MAX_OPERANDS; i++)
    if (!graph_is_constant(graph, node.operands[i])) return intern(graph, node);
  uint64_t lanes[STEP_MAX_OPERANDS][STEP_WIDTH] = {
      {graph->nodes[first].bits}, {graph->nodes[second].bits}, {graph->nodes[third].bits}};
  step_run(kind, lanes[0], lanes[0], lanes[1], lanes[2], 1, lanes);
  return constant(graph, lanes[0][0]);
}

NodeId graph_unary(Graph *graph, StepKind kind, NodeId operand) {
  return add_step(graph, kind, operand, NODE_ZERO, NODE_ZERO);
}

/* A sum takes in a product, which saves a pass unless something else needs the product too. */
NodeId graph_binary(Graph *graph, StepKind kind, NodeId left, NodeId right) {
  for (int side = 0; kind == STEP_ADD && side < 2; side++) {
    const Node *term = &graph->nodes[side ? left : right];
    if (term->kind == STEP_MULTIPLY)
      return add_step(graph, STEP_MULTIPLY_ADD, term->operands[0], term->operands[1],
                      side ? right : left);
  }
  return add_step(graph, kind, left, right, NODE_ZERO);
}

static bool is_negation(const Graph *graph, NodeId id) {
  return graph->nodes[id].kind == STEP_XOR && graph->nodes[id].operands[1] == NODE_ONES;
}

static bool are_opposite(const Graph *graph, NodeId left, NodeId right) {
  return (is_negation(graph, left) && graph->nodes[left].operands[0] == right) ||
         (is_negation(graph, right) && graph->nodes[right].operands[0] == left);
}

NodeId graph_not(Graph *graph, NodeId operand) {
  if (is_negation(graph, operand)) return graph->nodes[operand].operands[0];
  return graph_binary(graph, STEP_XOR, operand, NODE_ONES);
}

NodeId graph_and(Graph *graph, NodeId left, NodeId right) {
  if (left == NODE_ZERO || right == NODE_ONES || left == right) return left;
  if (right == NODE_ZERO || left == NODE_ONES) return right;
  if (are_opposite(graph, left, right)) return NODE_ZERO;
  return graph_binary(graph, STEP_AND, left, right);
}

/* (p and c) or (p and not c), which is what the end of a nested `if` asks for. */
static bool are_two_halves(const Graph *graph, const Node *left, const Node *right) {
  return left->kind == STEP_AND && right->kind == STEP_AND &&
         left->operands[0] == right->operands[0] &&
         are_opposite(graph, left->operands[1], right->operands[1]);
}

NodeId graph_or(Graph *graph, NodeId left, NodeId right) {
  if (left == NODE_ONES || right == NODE_ZERO || left == right) return left;
  if (right == NODE_ONES || left == NODE_ZERO) return right;
  if (are_opposite(graph, left, right)) return NODE_ONES;
  if (are_two_halves(graph, &graph->nodes[left], &graph->nodes[right]))
    return graph->nodes[left].operands[0];
  return graph_binary(graph, STEP_OR, left, right);
}

NodeId graph_select(Graph *graph, NodeId condition, NodeId if_true, NodeId if_false) {
  if (is_negation(graph, condition)) {
    NodeId swapped = if_true;
    if_true = if_false;
    if_false = swapped;
    condition = graph_not(graph, condition);
  }
  if (condition == NODE_ONES || if_true == if_false) return if_true;
  if (condition == NODE_ZERO) return if_false;
  if (if_true == NODE_ONES && if_false == NODE_ZERO) return condition;
  if (if_true == NODE_ZERO && if_false == NODE_ONES) return graph_not(graph, condition);
  return add_step(graph, STEP_SELECT, condition, if_true, if_false);
}
