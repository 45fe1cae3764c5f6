#include "vector/instruction.h"

/* Lua 5.4's opcodes. Those left out lie between the ends of a range. */
enum {
  OP_MOVE,
  OP_LOADI,
  OP_LOADF,
  OP_LOADK,
  OP_LOADFALSE = 5,
  OP_LFALSESKIP,
  OP_LOADTRUE,
  OP_LOADNIL,
  OP_GETUPVAL,
  OP_SETUPVAL,
  OP_GETTABUP,
  OP_GETTABLE,
  OP_GETI,
  OP_GETFIELD,
  OP_SETTABUP,
  OP_SETFIELD = 18,
  OP_NEWTABLE,
  OP_SELF,
  OP_ADDI,
  OP_ADDK, /* to BXORK in the order of lua_arith's operations */
  OP_BXORK = 31,
  OP_SHRI,
  OP_SHLI,
  OP_ADD, /* to SHR in the same order */
  OP_SHR = 45,
  OP_UNM = 49,
  OP_BNOT,
  OP_NOT,
  OP_LEN,
  OP_CONCAT,
  OP_JMP = 56,
  OP_EQ,
  OP_LT,
  OP_LE,
  OP_EQK,
  OP_EQI,
  OP_LTI,
  OP_LEI,
  OP_GTI,
  OP_GEI,
  OP_TEST,
  OP_TESTSET,
  OP_CALL,
  OP_TAILCALL,
  OP_RETURN,
  OP_RETURN0,
  OP_RETURN1,
  OP_FORLOOP,
  OP_TFORLOOP = 77,
  OP_CLOSURE = 79
};

/* What is added to a signed field to store it. */
enum { BYTE_BIAS = 0x7f, WIDE_BIAS = 0xffff, JUMP_BIAS = 0xffffff };

#define HAS_LOOP "it has a loop"

typedef struct {
  int opcode;
  int a;
  bool k;
  int b;
  int c;
  int wide; /* k, b and c together */
  int jump; /* all but the opcode */
} Fields;

static Fields split(uint32_t word) {
  return (Fields){.opcode = (int)(word & 0x7f),
                  .a = (int)(word >> 7 & 0xff),
                  .k = word >> 15 & 1,
                  .b = (int)(word >> 16 & 0xff),
                  .c = (int)(word >> 24),
                  .wide = (int)(word >> 15),
                  .jump = (int)(word >> 7) - JUMP_BIAS};
}

static Source in_register(int index) {
  return (Source){SOURCE_REGISTER, index};
}

static Source integer(int value) {
  return (Source){SOURCE_INTEGER, value};
}

static Source constant(int index) {
  return (Source){SOURCE_CONSTANT, index};
}

/* These give `next` as the number of instructions to skip. */
static Instruction assign(Fields f, Action action, Source left, Source right) {
  return (Instruction){.action = action, .target = f.a, .count = 1, .left = left, .right = right};
}

static Instruction move(Fields f, SourceKind kind, int number) {
  Instruction result = assign(f, ACTION_MOVE, (Source){kind, number}, (Source){SOURCE_NIL, 0});
  if (f.opcode == OP_LOADNIL) result.count = f.b + 1;
  if (f.opcode == OP_LFALSESKIP) result.next = 1;
  return result;
}

/* A binary one is followed by an instruction that tries metamethods, which numbers skip. */
static Instruction arithmetic(Fields f, int operation, Source left, Source right) {
  Instruction result = assign(f, ACTION_ARITHMETIC, left, right);
  result.operation = operation;
  result.next = f.opcode < OP_UNM;
  return result;
}

static Instruction compare(Fields f, int operation, Source left, Source right) {
  return (Instruction){.action = ACTION_COMPARE,
                       .operation = operation,
                       .left = left,
                       .right = right,
                       .expected = f.k};
}

static Instruction test(Fields f, Source tested, int count) {
  return (Instruction){
      .action = ACTION_TEST, .left = tested, .target = f.a, .count = count, .expected = f.k};
}

static Instruction call(Fields f, int count) {
  return (Instruction){.action = ACTION_CALL,
                       .left = in_register(f.a),
                       .target = f.a,
                       .arguments = f.b - 1,
                       .count = count};
}

static Instruction give_back(Fields f, int count) {
  return (Instruction){.action = ACTION_RETURN, .target = f.a, .arguments = count};
}

static Instruction refuse(const char *reason) {
  return (Instruction){.action = ACTION_REFUSE, .refusal = reason};
}

static const char *explain(int opcode) {
  if (opcode >= OP_SETTABUP && opcode <= OP_SETFIELD) return "it assigns to a global or a field";
  if (opcode >= OP_FORLOOP && opcode <= OP_TFORLOOP) return HAS_LOOP;
  switch (opcode) {
  case OP_SETUPVAL: return "it assigns to an upvalue";
  case OP_NEWTABLE: return "it makes a table";
  case OP_SELF: return "it calls a method";
  case OP_LEN: return "it takes a length";
  case OP_CONCAT: return "it joins strings";
  case OP_CLOSURE: return "it makes a function";
  default: return "it does something other than computing with numbers";
  }
}

static Instruction decode(Fields f) {
  Source a = in_register(f.a);
  Source b = in_register(f.b);
  Source signed_b = integer(f.b - BYTE_BIAS);
  Source signed_c = integer(f.c - BYTE_BIAS);
  if (f.opcode >= OP_ADDK && f.opcode <= OP_BXORK)
    return arithmetic(f, f.opcode - OP_ADDK, b, constant(f.c));
  if (f.opcode >= OP_ADD && f.opcode <= OP_SHR)
    return arithmetic(f, f.opcode - OP_ADD, b, in_register(f.c));
  switch (f.opcode) {
  case OP_MOVE: return move(f, SOURCE_REGISTER, f.b);
  case OP_LOADI: return move(f, SOURCE_INTEGER, f.wide - WIDE_BIAS);
  case OP_LOADF: return move(f, SOURCE_FLOAT, f.wide - WIDE_BIAS);
  case OP_LOADK: return move(f, SOURCE_CONSTANT, f.wide);
  case OP_LOADFALSE:
  case OP_LFALSESKIP:
  case OP_LOADTRUE: return move(f, SOURCE_BOOLEAN, f.opcode == OP_LOADTRUE);
  case OP_LOADNIL: return move(f, SOURCE_NIL, 0);
  case OP_GETUPVAL: return move(f, SOURCE_UPVALUE, f.b);
  case OP_GETTABUP: return assign(f, ACTION_INDEX, (Source){SOURCE_UPVALUE, f.b}, constant(f.c));
  case OP_GETTABLE: return assign(f, ACTION_INDEX, b, in_register(f.c));
  case OP_GETI: return assign(f, ACTION_INDEX, b, integer(f.c));
  case OP_GETFIELD: return assign(f, ACTION_INDEX, b, constant(f.c));
  case OP_ADDI: return arithmetic(f, LUA_OPADD, b, signed_c);
  case OP_SHRI: return arithmetic(f, LUA_OPSHR, b, signed_c);
  case OP_SHLI: return arithmetic(f, LUA_OPSHL, signed_c, b);
  case OP_UNM: return arithmetic(f, LUA_OPUNM, b, b);
  case OP_BNOT: return arithmetic(f, LUA_OPBNOT, b, b);
  case OP_NOT: return assign(f, ACTION_NOT, b, b);
  case OP_JMP:
    return f.jump < 0 ? refuse(HAS_LOOP) : (Instruction){.action = ACTION_JUMP, .next = f.jump};
  case OP_EQ: return compare(f, LUA_OPEQ, a, b);
  case OP_LT: return compare(f, LUA_OPLT, a, b);
  case OP_LE: return compare(f, LUA_OPLE, a, b);
  case OP_EQK: return compare(f, LUA_OPEQ, a, constant(f.b));
  case OP_EQI: return compare(f, LUA_OPEQ, a, signed_b);
  case OP_LTI: return compare(f, LUA_OPLT, a, signed_b);
  case OP_LEI: return compare(f, LUA_OPLE, a, signed_b);
  case OP_GTI: return compare(f, LUA_OPLT, signed_b, a);
  case OP_GEI: return compare(f, LUA_OPLE, signed_b, a);
  case OP_TEST: return test(f, a, 0);
  case OP_TESTSET: return test(f, b, 1);
  case OP_CALL: return call(f, f.c - 1);
  case OP_TAILCALL: return call(f, OPEN_COUNT); /* a return of all its results always follows */
  case OP_RETURN: return give_back(f, f.b - 1);
  case OP_RETURN0: return give_back(f, 0);
  case OP_RETURN1: return give_back(f, 1);
  default: return refuse(explain(f.opcode));
  }
}

static uint64_t registers_from(int first) {
  return first >= 0 && first < CHUNK_MAX_REGISTERS ? UINT64_MAX << first : 0;
}

static uint64_t registers(int first, int count) {
  return registers_from(first) & ~(count == OPEN_COUNT ? 0 : registers_from(first + count));
}

static uint64_t register_of(Source source) {
  return source.kind == SOURCE_REGISTER ? registers(source.number, 1) : 0;
}

static uint64_t find_live(const Instruction *instructions, const Instruction *at) {
  if (at->action == ACTION_REFUSE) return 0;
  if (at->action == ACTION_RETURN) return registers(at->target, at->arguments);
  uint64_t live = instructions[at->next].live & ~registers(at->target, at->count);
  if (at->action == ACTION_COMPARE || at->action == ACTION_TEST)
    live |= instructions[at->next + 1].live;
  return live | register_of(at->left) | register_of(at->right) |
         registers(at->target + 1, at->arguments);
}

void instruction_decode_all(const Chunk *chunk, Instruction instructions[CHUNK_MAX_INSTRUCTIONS]) {
  for (int index = chunk->instruction_count - 1; index >= 0; index--) {
    Instruction *instruction = &instructions[index];
    *instruction = decode(split(chunk_instruction(chunk, index)));
    instruction->next += index + 1;
    instruction->live = find_live(instructions, instruction);
  }
}
