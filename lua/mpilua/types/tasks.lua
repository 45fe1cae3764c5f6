---@meta

---@class mpilua
local mpi = {}

---@class mpilua.Comm
local Comm = {}

---Every rank checks its options and must name the same root; otherwise the root's count.
---@class mpilua.PoolOptions
---@field root? integer The rank that has the work and gets the results; 0 by default.
---@field isolate? boolean Run tasks in a child process, so that a crash or an exit fails only one.
---@field timeout? number Seconds for one attempt at a task; implies `isolate`.
---@field retries? integer How many more attempts a task gets if it fails.
---@field seed? integer Seed `math.random` before each attempt, from this and the key or index.
---@field checkpoint? string A file of the results so far: a rerun does only what is missing.
---@field progress? boolean Report the count, rate and time left on stderr.

---@class mpilua.MapOptions: mpilua.PoolOptions
---@field chunk? integer How many items a rank takes at a time; 1 by default.
---@field root_works? boolean With false, the root runs tasks only if it is alone.
---@field keep_going? boolean Return the failures, by index, instead of raising the first.
---@field key? fun(item: any): string Names an item, so that a rerun may add, drop or reorder items.
---@field on_result? fun(index: integer, result: any, err: string?) Runs on the root as items end.
---@field keep? boolean With false, the results are not kept, and the call returns an empty table.

---What is known of an item that failed, from its last attempt.
---@class mpilua.MapDetails
---@field error any What the task raised; otherwise how it ended, in words.
---@field traceback? string The task's own, if it raised.
---@field rank integer
---@field attempts integer
---@field signal? integer The number of the signal that ended an isolated task.
---@field timed_out boolean

---Runs `f(item, index)` for each of the root's items, on whichever rank is free. The root gets the
---results in order; the other ranks get nil.
---@param f fun(item: any, index: integer): any Each rank runs its own.
---@param items? any[]|mpilua.Array Only the root's count. With nil entries it needs `n`.
---@param options? integer|mpilua.MapOptions The options, or just the root.
---@return any[]? results
---@return table<integer, string>? errors With `keep_going`: why items failed, by index.
---@return table<integer, mpilua.MapDetails>? details With `keep_going`: more on each failure.
function Comm:map(f, items, options) end

---Runs `driver(pool)` on the root, and the tasks that it submits on the other ranks. The root gets
---the driver's results; the other ranks get nil.
---@param driver fun(pool: mpilua.Pool): ...
---@param options? integer|mpilua.PoolOptions The options, or just the root.
---@return any ...
function Comm:pool(driver, options) end

---What a driver submits its tasks to.
---@class mpilua.Pool
local Pool = {}

---@class mpilua.SubmitOptions
---@field key? string Names the task. Only tasks with a key are checkpointed.
---@field after? mpilua.Future[] More futures to wait for.
---@field timeout? number In place of the pool's.
---@field retries? integer In place of the pool's.

---Has some rank run `f(...)`. An argument that is a future stands for its result, and the task
---waits for it. A table of options may come first.
---@param f function Travels with copies of its upvalues.
---@param ... any
---@return mpilua.Future
---@overload fun(self: mpilua.Pool, options: mpilua.SubmitOptions, f: function, ...): mpilua.Future
function Pool:submit(f, ...) end

---Iterates over the futures as they end, until none is left. The loop may submit more.
---@return fun(): mpilua.Future?
function Pool:completed() end

---A task that has been submitted.
---@class mpilua.Future
local Future = {}

---Waits for the task, and gives its result or raises its error.
---@return any
function Future:result() end

---Whether the task has ended.
---@return boolean
function Future:done() end

---True if the task had not started, and now never will.
---@return boolean
function Future:cancel() end

---The results in a checkpoint, by key or index, also while a job is writing to it.
---@param path string
---@return table<integer|string, any> results
---@return table<integer|string, string> errors Why results could not be rebuilt.
function mpi.read_checkpoint(path) end

---@class mpilua.RunOptions
---@field timeout? number Seconds after which the program and all that it started are killed.
---@field cwd? string The folder to run in.
---@field env? table<string, string|number|false> Variables to add, or with false to remove.
---@field input? string The program's input.
---@field stdin? string A file to read the input from.
---@field stdout? string A file to write to, in place of capturing the output.
---@field stderr? string The same for errors; it may be the same file.
---@field check? boolean With false, a status other than 0 does not raise.

---@class mpilua.RunResult
---@field status integer The exit status, or 128 plus the signal.
---@field signal? integer The number of the signal that ended it.
---@field timed_out boolean
---@field stdout? string Unless it went to a file.
---@field stderr? string Unless it went to a file.
---@field seconds number

---Runs a program, with no shell, and waits for it. Neither it nor anything that it starts outlives
---the job. Raises, with the end of its `stderr`, unless its status is 0.
---@param argv (string|number)[] The program and its arguments.
---@param options? mpilua.RunOptions
---@return mpilua.RunResult
function mpi.run(argv, options) end
