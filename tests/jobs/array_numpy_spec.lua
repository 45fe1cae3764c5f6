-- The methods of arrays against NumPy's, on random arrays of every dtype.
local check = require "tests.support.numpy_cases"

describe("as in NumPy,", function()
  it("arrays are rearranged, computed with and converted", function()
    check [[
def regions():
    case("a:transpose()", a.T)
    order = random.permutation(a.ndim)
    case(f"a:transpose{lua(order)}", a.transpose(order))
    case("mpi.concat { a, a:slice(1, 0), b }", np.concatenate([a, b]))
    for _ in range(3):
        low, end = np.sort([random.integers(0, n + 1, 2) for n in a.shape]).T
        box, corners = tuple(map(slice, low, end)), f"{lua(low)}, {lua(end - 1)}"
        case(f"a:block({corners})", a[box])
        changed = b.copy()
        changed[box] = a[box]
        case(f"b:copy():set_block({lua(low)}, a:block({corners}))", changed)

def arithmetic():
    loose = a.dtype.kind == "c" and rounding(a.dtype, 20)
    for code in ["a + b", "a - b", "-a", "a + 3", "3 - a", "a * 3"]: case(code, eval(code))
    for code in ["a * b", "a / b", "a / 3", "3 / a"]: case(code, eval(code), loose)
    case("a:copy():axpby(3, b)", 3 * b + a)
    case("a:copy():axpby(3, b, 5)", 3 * b + 5 * a)
    case("a:copy():fill(7)", np.full_like(a, 7))

def conversions():
    for name in names:
        kind = np.dtype(name).kind
        if kind in "bc" or kind == "f" and a.dtype.kind != "c" or np.can_cast(a.dtype, name):
            case(f"a:astype'{name}'", a.astype(name))
        case(f"a:astype'bool':astype(a.dtype):astype'{name}'", (a != 0).astype(name))

for dtype in dtypes:
    for shape in (1,), (5003,), (67, 45), (5, 1, 33, 7), (3, 0, 2):
        given(a=sample(dtype, shape), b=sample(dtype, shape))
        regions(), conversions()
        wide = widest(dtype)
        case("a:dot(b)", (a.astype(wide) * b.astype(wide)).sum(), rounding(wide, 1e5))
        if dtype != "bool": arithmetic()
]]
  end)

  it("shapes broadcast, and division rounds down", function()
    check [[
shapes = [((4,), (3, 1)), ((700, 3), (3,)), ((700, 3), (700, 1)), ((2, 1, 4200), (3, 1)),
          ((5, 1, 7, 1), (6, 1, 30)), ((1,), (1, 1)), ((3, 0), (1,)), ((0, 1), (1, 5))]
for dtype in dtypes[:-1]:
    for left, right in shapes:
        a, b = sample(dtype, left), sample(dtype, right)
        if dtype.kind in "iu": b >>= random.integers(0, 8 * b.itemsize, b.shape).astype(dtype)
        if dtype.itemsize == 8 and dtype.kind in "iu" and len(left) == 2: a, b = a >> 16, b >> 16
        b[b == 0] = 1
        given(a=a, b=b)
        for code in "a + b", "b - a": case(code, eval(code))
        case("a / b", a / b, dtype.kind == "c" and rounding(dtype, 20))
        case("(a + b):axpby(3, b)", 3 * b + (a + b))
        case("mpi.map(function(_, y) return y end, a, b)", np.broadcast_arrays(a, b)[1])
        real = a.astype("f8") if dtype.kind in "iu" else a
        for power in 2, 3, -1, 0.5: case(f"a ^ {power}", real ** power, rounding(real.dtype, 50))
        if dtype.kind in "fc": case("a ^ b", a ** b, rounding(dtype, 500))
        if dtype.kind == "c": continue
        given(c=b.ravel()[:1])
        for divisor in "b", "c", "7", "-7" if dtype.kind != "u" else "1":
            if divisor == "c" and b.size == 0: continue
            case(f"a // {divisor}", eval(f"a // {divisor}"), rounding(dtype, 2))
            case(f"a % {divisor}", eval(f"a % {divisor}"), rounding(dtype, 2))

for number, first in enumerate(dtypes[:10]):
    given(a=sample(first, (40, 1, 30)), b=sample(dtypes[9 - number], (7, 1)),
          c=sample(dtypes[-1], (30,)))
    x, y = (v.view("i8") if v.dtype == "uint64" else v for v in (a, b))
    wanted = np.where(c, x.astype("f8") * 0.5, y.astype("f8"))
    for body in "return z and x * s or y", "for _ = 1, 1 do return z and x * s or y end":
        case(f"mpi.map(function(x, s, y, z) {body} end, a, 0.5, b, c, {{dtype = 'float64'}})",
             wanted)
]]
  end)

  it("axes are reduced and scanned", function()
    check [[
builtins = dict(SUM=(np.add, "iufc"), PROD=(np.multiply, "iu"), MAX=(np.maximum, "iuf"),
                BAND=(np.bitwise_and, "iu"), LXOR=(np.logical_xor, "b"))
later = "mpi.elementwise(function(x, y) return y > 0 and y or x end)"

def with_later(axis):
    rows = np.moveaxis(a, axis, 0).copy()
    positive = (rows.view("i8") if rows.dtype == "uint64" else rows) > 0
    for i in range(1, len(rows)): rows[i] = np.where(positive[i], rows[i], rows[i - 1])
    case(f"a:scan({later}, {options})", np.moveaxis(rows, 0, axis))
    if len(rows): case(f"a:reduce({later}, {options})", rows[-1])

def with_operators(axis):
    for name, (ufunc, kinds) in builtins.items():
        if dtype.kind not in kinds: continue
        zeros = name == "MAX" and 1e-99 # NumPy leaves their sign open
        case(f"a:scan(mpi.{name}, {options})", ufunc.accumulate(a, axis, dtype), zeros)
        if a.shape[axis] or name != "MAX":
            case(f"a:reduce(mpi.{name}, {options})", ufunc.reduce(a, axis, dtype),
                 zeros or rounding(dtype, 2000))
    if dtype.kind in "iuf": with_later(axis)
    if dtype.kind in "iuf" and a.ndim > 1:
        case(f"a:scan(function(x, y) return x - y end, {options})",
             np.subtract.accumulate(a, axis, dtype))

for dtype in dtypes:
    for make, shape in [(sample, (1,)), (edgy, (1100,)), (sample, (700, 3)), (edgy, (3, 601)),
                        (edgy, (70, 5, 2)), (sample, (2, 37, 9)), (sample, (3, 0, 2))]:
        given(a=make(dtype, shape))
        for axis in [None, *range(a.ndim)]:
            options = "nil" if axis is None else f"{{axis = {axis + 1}}}"
            wide = widest(dtype)
            case(f"a:sum({options})", a.sum(axis, wide), rounding(wide, 1e5))
            if dtype.kind != "c" and (a.size if axis is None else a.shape[axis]):
                for name in "min", "max":
                    case(f"a:arg{name}({options})", getattr(a, "arg" + name)(axis) + 1)
                    if dtype != "bool": case(f"a:{name}({options})", getattr(a, name)(axis), 1e-99)
            if axis is not None: with_operators(axis)

for shape in (70000,), (3, 5000):
    given(a=random.integers(0, 20000, shape))
    for axis in range(a.ndim): case(f"a:argmax{{axis = {axis + 1}}}", a.argmax(axis) + 1)
]]
  end)

  it("rows are taken, put, counted and selected", function()
    check [[
def put(op, values, ufunc, code):
    changed = a.copy()
    rows = np.broadcast_to(values, v.shape).reshape(j.size, *a.shape[1:])
    for index, row in zip(j.ravel(), rows): changed[index] = ufunc(changed[index], row)
    case(f"a:copy():put(i, {code}, {op})", changed, dtype.kind == "f" and 1e-99)

for number, dtype in enumerate(dtypes):
    for shape, count in ((100,), (1100,)), ((90, 3), (20, 7)), ((5, 2, 2), (0,)), ((4, 0), (9,)):
        j = random.integers(0, shape[0], count)
        given(a=edgy(dtype, shape), i=(j + 1).astype(dtypes[number % 8]),
              v=edgy(dtype, count + shape[1:]), m=random.random(shape[0]) < 0.3)
        case("a:take(i)", a[j])
        case("a:compress(m)", a[m])
        case("i:bincount(#a)", np.bincount(j.ravel(), minlength=len(a)))
        sums = np.zeros(shape, widest(dtype))
        np.add.at(sums, j, v.astype(sums.dtype))
        case("i:bincount(#a, v)", sums)
        put("nil", v, lambda old, new: new, "v")
        put("nil", a[1], lambda old, new: new, "a[2]")
        if dtype == "bool": put("mpi.LXOR", v, np.logical_xor, "v")
        else: put("mpi.SUM", v, np.add, "v"), put("mpi.SUM", dtype.type(3), np.add, "3")
        if dtype.kind in "iuf": put("mpi.MIN", v, np.minimum, "v")
        if dtype.kind == "f" or dtype == "int64":
            for values, code in (v, "v"), (a[1], "a[2]"):
                put("mpi.elementwise(function(x, y) return y - x end)", values,
                    lambda x, y: y - x, code)

for density in 0, 0.01, 0.5, 1:
    given(m=random.random(2003) < density)
    case("m:nonzero()", m.nonzero()[0] + 1)
]]
  end)

  it("elements are sorted and searched", function()
    check [[
def clustered(dtype, shape):
    if dtype.kind == "b": return sample(dtype, shape)
    if dtype.kind == "f": return sample(dtype, shape) ** 9 + 1
    return sample(dtype, shape) >> random.integers(0, 8 * dtype.itemsize, shape).astype(dtype)

def dense(dtype, shape): return random.integers(-60 * (dtype.kind != "u"), 60, shape).astype(dtype)

for dtype in dtypes:
    if dtype.kind == "c": continue
    for make, length in [(sample, 0), (sample, 1), (edgy, 20), (edgy, 3000), (dense, 700),
                         (clustered, 5000), (sample, 40000)]:
        given(a=make(dtype, (length,)), b=make(dtype, (9, 70)))
        order = a.argsort(kind="stable")
        case("a:sorted()", a[order])
        case("a:argsort()", order + 1)
        case("a:sorted():searchsorted(b)", a[order].searchsorted(b) + 1)
        _, first, inverse, counts = np.unique(a, True, True, True)
        for place, wanted in enumerate([a[first], inverse + 1, counts]):
            case(f"select({place + 1}, a:unique())", wanted)
]]
  end)

  it("matrices are multiplied", function()
    check [[
for dtype in dtypes[8:12]:
    for left, right in [((37, 50), (50, 9)), ((6, 5), (5,)), ((5,), (5, 6)), ((5,), (5,)),
                        ((1, 5), (5, 3)), ((3, 1), (1, 4)), ((3, 5), (5, 1)), ((2, 0), (0, 3)),
                        ((0, 2), (2, 3)), ((0,), (0,))]:
        given(a=sample(dtype, left), b=sample(dtype, right))
        case("a:matmul(b)", a @ b, rounding(dtype, 100))
]]
  end)

  it("Philox gives the random numbers", function()
    check [[
from statistics import NormalDist
for seed, offset in (0, 0), (12345, 3), (-1, 1001), (7, 1 << 62):
    def words(stream):
        key = seed % 2**64 + (stream << 64)
        return np.random.Philox(key=key, counter=offset // 4).random_raw(1504)[offset % 4:][:1500]
    def draw(call, dtype, more=""):
        return f"mpi.{call}('{dtype}', 1500, {{seed = {seed}, offset = {offset}, {more}}})"
    fractions = (words(0) >> np.uint64(11)) * 2.0 ** -53
    case(draw("uniform", "float64", "low = -2, high = 5"), -2 + 7 * fractions)
    case(draw("uniform", "float32"), fractions.astype("f4"))
    case(draw("uniform", "int8", "low = -3, high = 6"),
         np.array([-3 + (int(word) * 10 >> 64) for word in words(0)], "i1"))
    case(draw("uniform", "uint64", "low = 0, high = -1"), words(0))
    normals = np.array([NormalDist().inv_cdf(((int(w) >> 12) + 0.5) / 2**52) for w in words(1)])
    case(draw("normal", "float64"), normals, 1e-15)
    case(draw("normal", "float32"), normals.astype("f4"))
case("mpi.uniform('float64', {9, 9}, {seed = 5})",
     np.random.Generator(np.random.Philox(key=5)).random((9, 9)))
]]
  end)
end)
