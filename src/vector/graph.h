/* What a function computes, as steps that each name the earlier steps they read. Adding a step
 * folds constants, simplifies what branches leave behind, and reuses an equal step. */
#ifndef MPILUA_VECTOR_GRAPH_H
#define MPILUA_VECTOR_GRAPH_H

#include <stdbool.h>

#include "vector/step.h"

enum { GRAPH_MAX_NODES = 512 };

/* An index into the graph. As truth values these two are false and true; as integers, 0 and -1. */
typedef uint16_t NodeId;
enum { NODE_ZERO, NODE_ONES };

typedef struct {
  uint64_t bits;                      /* a constant's value or an input's number */
  NodeId operands[STEP_MAX_OPERANDS]; /* NODE_ZERO where the step has fewer */
  uint16_t kind;
} Node;

typedef struct {
  Node nodes[GRAPH_MAX_NODES];
  int count;
  bool overflowed; /* the graph is then harmless to add to, and meaningless */
} Graph;

void graph_start(Graph *graph);

NodeId graph_input(Graph *graph, int number);
NodeId graph_integer(Graph *graph, int64_t value);
NodeId graph_float(Graph *graph, double value);
NodeId graph_unary(Graph *graph, StepKind kind, NodeId operand);
NodeId graph_binary(Graph *graph, StepKind kind, NodeId left, NodeId right);

NodeId graph_not(Graph *graph, NodeId operand);
NodeId graph_and(Graph *graph, NodeId left, NodeId right);
NodeId graph_or(Graph *graph, NodeId left, NodeId right);
NodeId graph_select(Graph *graph, NodeId condition, NodeId if_true, NodeId if_false);

static inline bool graph_is_constant(const Graph *graph, NodeId id) {
  return graph->nodes[id].kind == STEP_CONSTANT;
}

#endif
