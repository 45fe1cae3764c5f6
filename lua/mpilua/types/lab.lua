---@meta mpilua.lab

---The operator lab, `require "mpilua.lab"`. It needs no launcher and no other rank.
---@class mpilua.Lab
local lab = {}

---@class mpilua.CheckOptions
---@field identity? any A value that should change nothing from either side, not even itself.
---@field equal? fun(left: any, right: any): any Compares results in place of the lab.
---@field tolerance? number The relative difference that counts as float rounding; 0 for none.
---@field seed? integer 1 by default.
---@field cases? integer How many cases to try for each law; by default it depends on the samples.

---@class mpilua.Counterexample
---@field operands any[] `a`, `b` and `c` of the law, or the two that the operator raised on.
---@field left? any The law's left side.
---@field right? any The law's right side.
---@field error? any What the operator raised.

---@class mpilua.NewNaN
---@field operands any[] Two that hold no NaN.
---@field result any What the operator made of them, which holds one.

---What `lab.check` found. Print it to read it.
---@class mpilua.Report
---@field associative boolean
---@field commutative boolean
---@field identity? boolean Only if an identity was given.
---@field counterexamples table<string, mpilua.Counterexample> By law, for each that fails.
---@field rounding table<string, mpilua.Counterexample> By law, for each that holds up to rounding.
---@field untested? table<string, true> The laws that these samples could not have broken, if any.
---@field nan? mpilua.NewNaN A call in which the operator made a NaN, if there was one.

---@class mpilua.VerifyOptions
---@field of fun(run: any[]): any Makes the operand of a rank from its items, which may be none.
---@field expect fun(items: any[]): any The right answer for all the items, computed plainly.
---@field data any[]|fun(size: integer): any[] A list of items, or a function that makes one.
---@field finish? fun(result: any): any Turns the result of the reduction into the answer.
---@field equal? fun(got: any, expected: any): any Compares answers in place of the lab.
---@field tolerance? number The relative difference that counts as float rounding; 0 for none.
---@field seed? integer 1 by default.
---@field cases? integer How many cases to try; 1000 by default.

---@class mpilua.WrongAnswer
---@field runs any[][] The items of each rank.
---@field got? any
---@field expected? any
---@field error? any What `of`, the operator, `finish` or `equal` raised.

---What `lab.verify` found. Print it to read it.
---@class mpilua.Verification
---@field ok boolean
---@field counterexample? mpilua.WrongAnswer Unless `ok`.

---The steps of a simulated collective. It prints as a tree.
---@class mpilua.Trace
---@field calls integer How often the operator was called, on all ranks together.
---@field rounds integer The rounds of messages in which values were combined or handed on.
local Trace = {}

---Tries whether an operator is associative, commutative and has the given identity, and finds a
---small counterexample for each law that it breaks.
---@param op mpilua.Reducer
---@param samples any[]|fun(size: integer): any Operands, or a function that makes one.
---@param options? mpilua.CheckOptions
---@return mpilua.Report
function lab.check(op, samples, options) end

---Tries whether an operator gives the right answer. Cuts lists of items into runs for 1 to 16
---pretend ranks, makes each run an operand with `of`, reduces, applies `finish`, and compares with
---`expect` of the whole list. A counterexample is shrunk until no item or rank can be dropped.
---@param op mpilua.Reducer
---@param options mpilua.VerifyOptions `of`, `expect` and `data` are needed.
---@return mpilua.Verification
function lab.verify(op, options) end

---Runs a collective over one pretend rank for each value, on the schedule of the real call.
---@param name "reduce"|"allreduce"|"scan"|"exscan"
---@param values any[] A rank list.
---@param op mpilua.Reducer
---@param options? {initial: any} For `exscan`.
---@return any result For a scan, a rank list.
---@return mpilua.Trace trace
function lab.simulate(name, values, op, options) end

---The tree as text, abridged to fit `width` columns (80) and `height` lines (60).
---@param options? {width?: integer, height?: integer}
---@return string
function Trace:text(options) end

---The text of an SVG picture of the steps among the first `ranks` ranks (16).
---@param options? {ranks?: integer}
---@return string
function Trace:svg(options) end

return lab
