---@meta

---A communicator whose ranks form a grid, the last axis running fastest.
---@class mpilua.Cart: mpilua.Comm
---@field dims integer[] The number of ranks along each axis.
---@field periodic boolean[] Which axes wrap around.
---@field coords integer[] This rank's place along each axis, from 0.
local Cart = {}

---The ranks `step` places before and after this one along an axis; `mpi.PROC_NULL` past an edge.
---@param axis integer From 1.
---@param step integer
---@return integer source
---@return integer dest
function Cart:shift(axis, step) end

---The grid of the ranks that differ from this one only along the axes that are kept. Collective.
---@param keep boolean[] For each axis.
---@return mpilua.Cart
function Cart:sub(keep) end

---Fills the outer layers of the tile from the tiles around it, corners too, and returns it. Cells
---past an edge that does not wrap around stay as they are. Collective.
---@param tile mpilua.Array
---@param width? integer How many layers; 1 by default.
---@return mpilua.Array
function Cart:halo(tile, width) end
