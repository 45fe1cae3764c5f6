/* Lua's operators on values whose type is known and whose content is a node of a graph. */
#ifndef MPILUA_VECTOR_VALUE_H
#define MPILUA_VECTOR_VALUE_H

#include "base/dtype.h"
#include "vector/graph.h"

typedef enum {
  VALUE_NIL,
  VALUE_BOOLEAN,
  VALUE_INTEGER,
  VALUE_FLOAT,
  VALUE_OBJECT /* a string, table or function, the same for all elements: `node` only numbers it */
} ValueType;

typedef struct {
  uint16_t type;
  NodeId node;
} Value;

/* The result of an operation, and the truth value of the lanes in which Lua raises instead. */
typedef struct {
  Value value;
  NodeId raises;
} Outcome;

static inline Value value_of(ValueType type, NodeId node) {
  return (Value){(uint16_t)type, node};
}

static inline bool value_is_number(Value value) {
  return value.type == VALUE_INTEGER || value.type == VALUE_FLOAT;
}

NodeId value_truth(Value value);
NodeId value_as_float(Graph *graph, Value number);
/* Raises for anything but a number with an integer representation. */
Outcome value_as_integer(Graph *graph, Value value);

/* As lua_arith and lua_compare, for anything but objects. A unary operator ignores `right`. */
Outcome value_arithmetic(Graph *graph, int operation, Value left, Value right);
Outcome value_compare(Graph *graph, int operation, Value left, Value right);

/* An argument from its lanes, and a result to them, as program.h lays them out for a dtype. */
Value value_load(Graph *graph, Dtype dtype, NodeId input);
Outcome value_store(Graph *graph, Dtype dtype, Value result);

#endif
