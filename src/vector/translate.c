/* The function is run once, on nodes instead of numbers. A path is the state of the elements that
 * take the same branches: at a branch it splits, and paths that meet again join, by selecting each
 * register from one or the other. Paths whose registers differ in type stay apart, so that every
 * value has one type. Jumps only go forward, so advancing the hindmost path lets all others wait.
 */
#include "vector/translate.h"

#include <stdio.h>

#include "vector/environment.h"

enum { MAX_PATHS = 32 };

typedef struct {
  int position;
  int top;      /* the register after the results of the last call */
  NodeId lanes; /* true for the elements that are on this path */
  Value registers[CHUNK_MAX_REGISTERS + LIBRARY_MAX_RESULTS];
} Path;

typedef struct {
  Translation *translation;
  Graph *graph;
  Dtype output;
  bool has_result;
  Environment environment;
  Chunk chunk;
  Instruction instructions[CHUNK_MAX_INSTRUCTIONS];
  Path paths[MAX_PATHS];
  int path_count;
} Translator;

static bool is_refused(const Translator *translator) {
  return translator->translation->reason[0] != '\0';
}

/* Accepts NULL. Only the first reason is kept: later ones may follow from it. */
static void refuse(Translator *translator, const char *reason) {
  if (reason && !is_refused(translator))
    (void)snprintf(translator->translation->reason, TRANSLATION_REASON_SIZE, "%s", reason);
}

static void note_raising(Translator *translator, Path *path, NodeId condition) {
  Translation *translation = translator->translation;
  NodeId lanes = graph_and(translator->graph, path->lanes, condition);
  translation->raises = graph_or(translator->graph, translation->raises, lanes);
  if (condition == NODE_ONES) path->lanes = NODE_ZERO;
}

static Value settle(Translator *translator, Path *path, Outcome outcome) {
  note_raising(translator, path, outcome.raises);
  return outcome.value;
}

static bool can_join(const Translator *translator, const Path *left, const Path *right) {
  if (left->position != right->position || left->top != right->top) return false;
  uint64_t live = translator->instructions[left->position].live;
  for (; live != 0; live &= live - 1) {
    Value first = left->registers[__builtin_ctzll(live)];
    Value second = right->registers[__builtin_ctzll(live)];
    if (first.type != second.type) return false;
    if (first.type == VALUE_OBJECT && first.node != second.node) return false;
  }
  return true;
}

static void join(Translator *translator, Path *into, const Path *path) {
  for (uint64_t live = translator->instructions[path->position].live; live != 0; live &= live - 1) {
    int index = __builtin_ctzll(live);
    NodeId *node = &into->registers[index].node;
    if (*node != path->registers[index].node)
      *node = graph_select(translator->graph, into->lanes, *node, path->registers[index].node);
  }
  into->lanes = graph_or(translator->graph, into->lanes, path->lanes);
}

static void go_on(Translator *translator, Path *path, int position) {
  if (path->lanes == NODE_ZERO) return;
  path->position = position;
  for (int i = 0; i < translator->path_count; i++) {
    if (!can_join(translator, &translator->paths[i], path)) continue;
    join(translator, &translator->paths[i], path);
    return;
  }
  if (translator->path_count == MAX_PATHS)
    refuse(translator, "too many of its values have a type that depends on the elements");
  else
    translator->paths[translator->path_count++] = *path;
}

/* Returns the part of the path for which the condition holds, and leaves it the rest. */
static Path split_off(Translator *translator, Path *path, NodeId condition) {
  Graph *graph = translator->graph;
  Path part = *path;
  part.lanes = graph_and(graph, path->lanes, condition);
  path->lanes = graph_and(graph, path->lanes, graph_not(graph, condition));
  return part;
}

static void assign(Translator *translator, Path *path, const Instruction *at, Value value) {
  for (int i = 0; i < at->count; i++) path->registers[at->target + i] = value;
  /* Stopping here spares translating whatever builds the message. */
  if (value.type == VALUE_OBJECT) {
    const LibraryFunction *function = translator->environment.objects[value.node].function;
    if (function && library_only_raises(function)) note_raising(translator, path, NODE_ONES);
  }
  go_on(translator, path, at->next);
}

static void branch(Translator *translator, Path *path, const Instruction *at, Value tested) {
  NodeId truth = value_truth(tested);
  Path taken =
      split_off(translator, path, at->expected ? truth : graph_not(translator->graph, truth));
  if (tested.type == VALUE_BOOLEAN) tested.node = at->expected ? NODE_ONES : NODE_ZERO;
  assign(translator, &taken, at, tested);
  go_on(translator, path, at->next + 1);
}

static Value operate(Translator *translator, Path *path, const Instruction *at, Value left,
                     Value right) {
  Graph *graph = translator->graph;
  bool compares = at->action == ACTION_COMPARE;
  if (left.type != VALUE_OBJECT && right.type != VALUE_OBJECT)
    return settle(translator, path,
                  (compares ? value_compare : value_arithmetic)(graph, at->operation, left, right));
  if (!compares || at->operation != LUA_OPEQ)
    refuse(translator, "it computes with something other than numbers");
  else if (left.type == right.type)
    refuse(translator, environment_check_equality(&translator->environment, left, right));
  bool equal = left.type == right.type && left.node == right.node;
  return value_of(VALUE_BOOLEAN, equal ? NODE_ONES : NODE_ZERO);
}

static void give_result(Translator *translator, Path *path, Value result) {
  Graph *graph = translator->graph;
  NodeId node = settle(translator, path, value_store(graph, translator->output, result)).node;
  if (path->lanes == NODE_ZERO) return;
  NodeId *kept = &translator->translation->result;
  *kept = translator->has_result ? graph_select(graph, path->lanes, node, *kept) : node;
  translator->has_result = true;
}

static void refuse_call(Translator *translator, const char *name, const char *why) {
  char reason[TRANSLATION_REASON_SIZE];
  (void)snprintf(reason, sizeof reason, "it calls %.40s%s", name ? name : "a function", why);
  refuse(translator, reason);
}

static void place_results(Translator *translator, Path *path, const Instruction *at,
                          const LibraryCall *call) {
  for (int i = at->target; i < CHUNK_MAX_REGISTERS; i++)
    path->registers[i] = value_of(VALUE_NIL, NODE_ZERO);
  for (int i = 0; i < call->result_count; i++) path->registers[at->target + i] = call->results[i];
  path->top = at->count == OPEN_COUNT ? at->target + call->result_count : 0;
  Path other = split_off(translator, path, call->takes_other);
  other.registers[at->target] = call->other;
  go_on(translator, path, at->next);
  go_on(translator, &other, at->next);
}

static void call(Translator *translator, Path *path, const Instruction *at, Value callee) {
  const Object *object =
      callee.type == VALUE_OBJECT ? &translator->environment.objects[callee.node] : NULL;
  if (object == NULL) {
    note_raising(translator, path, NODE_ONES);
  } else if (object->function == NULL) {
    refuse_call(translator, object->name, ", which is not a math function on numbers");
  } else {
    int first = at->target + 1;
    int count = at->arguments == OPEN_COUNT ? path->top - first : at->arguments;
    LibraryCall result =
        library_call(translator->graph, object->function, &path->registers[first], count);
    if (result.unsupported) refuse_call(translator, object->name, " on other things than numbers");
    if (result.text) {
      lua_pushstring(translator->environment.L, result.text);
      result.results[0] = environment_take(&translator->environment, NULL);
    }
    note_raising(translator, path, result.raises);
    place_results(translator, path, at, &result);
  }
}

static Value read_source(Translator *translator, const Path *path, Source source) {
  if (source.kind == SOURCE_REGISTER) return path->registers[source.number];
  return environment_read(&translator->environment, source);
}

static void advance(Translator *translator, Path *path) {
  const Instruction *at = &translator->instructions[path->position];
  Value left = read_source(translator, path, at->left);
  Value right = read_source(translator, path, at->right);
  switch (at->action) {
  case ACTION_REFUSE: refuse(translator, at->refusal); break;
  case ACTION_JUMP:
  case ACTION_MOVE: assign(translator, path, at, left); break;
  case ACTION_INDEX:
    refuse(translator, environment_index(&translator->environment, left, right, &left));
    assign(translator, path, at, left);
    break;
  case ACTION_ARITHMETIC:
    assign(translator, path, at, operate(translator, path, at, left, right));
    break;
  case ACTION_NOT:
    left = value_of(VALUE_BOOLEAN, graph_not(translator->graph, value_truth(left)));
    assign(translator, path, at, left);
    break;
  case ACTION_COMPARE:
    branch(translator, path, at, operate(translator, path, at, left, right));
    break;
  case ACTION_TEST: branch(translator, path, at, left); break;
  case ACTION_CALL: call(translator, path, at, left); break;
  case ACTION_RETURN:
    give_result(translator, path, at->arguments == 0 ? left : path->registers[at->target]);
    break;
  }
}

static Path take_hindmost(Translator *translator) {
  Path *hindmost = &translator->paths[0];
  for (int i = 1; i < translator->path_count; i++)
    if (translator->paths[i].position < hindmost->position) hindmost = &translator->paths[i];
  Path path = *hindmost;
  *hindmost = translator->paths[--translator->path_count];
  return path;
}

static Value load_argument(Translator *translator, const VectorSignature *signature, int number) {
  VectorArgument argument = signature->arguments[number];
  if (argument.constant == 0)
    return value_load(translator->graph, argument.dtype, graph_input(translator->graph, number));
  lua_pushvalue(translator->environment.L, argument.constant);
  return environment_take(&translator->environment, NULL);
}

static void start(Translator *translator, Path *path, int first, int count,
                  const VectorSignature *signature) {
  path->lanes = NODE_ONES;
  for (int i = 0; i < count; i++)
    path->registers[first + i] = load_argument(translator, signature, i);
  go_on(translator, path, 0);
}

static void start_lua_function(Translator *translator, const VectorSignature *signature) {
  Environment *environment = &translator->environment;
  refuse(translator, chunk_dump(environment->L, environment->function, &translator->chunk));
  if (is_refused(translator)) return;
  instruction_decode_all(&translator->chunk, translator->instructions);
  int count = translator->chunk.parameter_count;
  if (count > signature->arity) count = signature->arity;
  start(translator, &(Path){0}, 0, count, signature);
}

/* Anything else, such as math.max itself, is taken as a function that only calls it. */
static void start_call(Translator *translator, const VectorSignature *signature) {
  translator->instructions[0] = (Instruction){.action = ACTION_CALL,
                                              .left = {SOURCE_REGISTER, 0},
                                              .arguments = signature->arity,
                                              .count = 1,
                                              .next = 1};
  translator->instructions[1] = (Instruction){.action = ACTION_RETURN, .arguments = 1, .live = 1};
  lua_pushvalue(translator->environment.L, translator->environment.function);
  Path path = {.registers = {environment_take(&translator->environment, NULL)}};
  if (library_find(translator->environment.L, translator->environment.function) == NULL)
    refuse(translator, "it is neither written in Lua nor a math function");
  start(translator, &path, 1, signature->arity, signature);
}

static void follow_paths(Translator *translator) {
  while (translator->path_count > 0 && !is_refused(translator)) {
    Path path = take_hindmost(translator);
    advance(translator, &path);
    if (translator->graph->overflowed || translator->environment.overflowed)
      refuse(translator, CHUNK_TOO_LONG);
  }
  if (!translator->has_result || translator->translation->raises == NODE_ONES)
    refuse(translator, "whatever the elements, it raises or its result does not fit the dtype");
}

static bool has_complex(const VectorSignature *signature) {
  bool found = dtype_is_complex(signature->output);
  for (int i = 0; i < signature->arity; i++)
    found |= dtype_is_complex(signature->arguments[i].dtype);
  return found;
}

bool translate(lua_State *L, int function, const VectorSignature *signature,
               Translation *translation) {
  Translator translator; /* mostly arrays that are filled as needed, and too large to clear */
  translator.translation = translation;
  translator.graph = &translation->graph;
  translator.output = signature->output;
  translator.has_result = false;
  translator.path_count = 0;
  translation->raises = NODE_ZERO;
  translation->reason[0] = '\0';
  graph_start(translator.graph);
  translator.environment = environment_start(L, function, translator.graph, &translator.chunk);
  if (has_complex(signature))
    refuse(&translator, "complex elements are tables");
  else if (lua_isfunction(L, function) && !lua_iscfunction(L, function))
    start_lua_function(&translator, signature);
  else
    start_call(&translator, signature);
  follow_paths(&translator);
  lua_settop(L, translator.environment.base);
  return !is_refused(&translator);
}
