-- Joins sales to products, and writes the revenue of each category, the largest first.
--
--   mpirun -n 4 mpilua examples/join.lua PRODUCTS.csv SALES.csv OUTPUT.csv
--
-- PRODUCTS has the columns product, category and price, and SALES has product and quantity. No rank
-- ever holds a whole table, and the output is the same at any number of ranks.
local mpi = require "mpilua"
local ops = require "mpilua.ops"
local world = mpi.world

if #arg ~= 3 then
  if world.rank == 0 then io.stderr:write("usage: join.lua PRODUCTS.csv SALES.csv OUTPUT.csv\n") end
  world:barrier()
  os.exit(2)
end

-- Both tables are shuffled by product, so a sale and its product meet on one rank.
local function read_by_product(path, columns)
  local rows = {}
  for row in world:csv(path, { columns = columns }) do
    for name in pairs(columns) do
      if not row[name] then error(("%s: product %q has no %s"):format(path, row.product, name)) end
    end
    rows[#rows + 1] = row
  end
  return world:shuffle(rows, "product")
end

local products =
  read_by_product(arg[1], { product = "string", category = "string", price = "number" })
local sales = read_by_product(arg[2], { product = "string", quantity = "integer" })

local product_named = {}
for _, row in ipairs(products) do
  if product_named[row.product] then error(("%s lists %q twice"):format(arg[1], row.product)) end
  product_named[row.product] = row
end

-- In whole cents, since a sum of floats would depend on which rank has which sales.
local groups = {}
for _, sale in ipairs(sales) do
  local product = product_named[sale.product] or { category = "(unknown)", price = 0 }
  local group = groups[product.category] or { sales = 0, cents = 0 }
  group.sales = group.sales + 1
  group.cents = group.cents + math.floor(sale.quantity * product.price * 100 + 0.5)
  groups[product.category] = group
end

local rows = {}
local add = ops.fields { sales = mpi.SUM, cents = mpi.SUM }
for category, group in pairs(world:reduce_by_key(groups, add)) do
  rows[#rows + 1] = { category = category, sales = group.sales, revenue = group.cents / 100 }
end

rows = world:sort(rows, function(a, b)
  if a.revenue ~= b.revenue then return a.revenue > b.revenue end
  return a.category < b.category
end)
world:write_csv(arg[3], rows, { columns = { "category", "sales", "revenue" } })
