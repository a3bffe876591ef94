-- Specs that every rank of a job runs in step. spec/mpi_spec.lua starts the jobs.

local ka = require "kalua"
local mpi = require "kalua.mpi"
local support = require "spec.support"
local transport = require "kalua.internal.mpi.transport"

local rank, size = mpi.rank, mpi.size
local last_rank, after, before = size - 1, (rank + 1) % size, (rank - 1) % size
local pair = ka.struct("pair", { { "key", "i32" }, { "from", "i32" } })

local function list(count, make)
  local values = {}
  for i = 1, count do
    values[i] = make(i)
  end
  return values
end

-- The lists that `make` gives for each rank, end to end.
local function joined(make)
  local all = {}
  for other = 0, last_rank do
    local part = make(other)
    table.move(part, 1, #part, #all + 1, all)
  end
  return all
end

-- Rows whose elements tell their rank and their place.
local function grid(owner, rows, columns)
  return list(rows, function(i)
    return list(columns, function(j)
      return owner * 10000 + i * 100 + j
    end)
  end)
end

local function array(rows, columns, dtype)
  return #rows == 0 and ka.empty({ 0, columns }, dtype) or ka.array(rows, dtype)
end

-- The same elements, transposed, reversed and spaced out in a larger array.
local function as_view(a)
  local rows, columns = unpack(a.shape)
  local whole = ka.zeros({ 2 * columns + 1, rows + 1 }, a.dtype)
  local view = whole:slice({ -2, 1, -2 }, { 2, rows + 1 }):transpose()
  return view:assign(a)
end

local LAYOUTS = {
  ["contiguous arrays"] = { lay = ka.array, longest_message = transport.longest_message },
  ["strided views"] = { lay = as_view, longest_message = transport.longest_message },
  ["messages cut in pieces"] = { lay = ka.array, longest_message = 7 },
}

for _, name in ipairs { "contiguous arrays", "strided views", "messages cut in pieces" } do
  describe("with " .. name, function()
    local usual = transport.longest_message
    setup(function()
      transport.longest_message = LAYOUTS[name].longest_message
    end)
    teardown(function()
      transport.longest_message = usual
    end)

    local function own(rows, columns)
      return LAYOUTS[name].lay(array(grid(rank, rows, columns), columns, "i32"))
    end

    it("send and recv keep their order", function()
      if rank == 0 then
        for other = 1, last_rank do
          mpi.send(own(2, 3), other)
          mpi.send(own(90, 70), other)
          mpi.send(own(0, 3), other)
        end
      else
        assert.array_equal(ka.array(grid(0, 2, 3), "i32"), mpi.recv(0))
        local out = own(90, 70)
        assert.is_true(rawequal(out, mpi.recv(0, { out = out })))
        assert.same(grid(0, 90, 70), out:table())
        assert.same({ 0, 3 }, mpi.recv(0).shape)
      end
    end)

    it("sendrecv turns a ring, in place too", function()
      local a = own(90, 70)
      assert.same(grid(before, 90, 70), mpi.sendrecv(a, after, before):table())
      mpi.sendrecv(a, before, after, { out = a })
      assert.same(grid(after, 90, 70), a:table())
    end)

    it("broadcast fills an array, or makes one", function()
      local a = own(5, 3)
      local made = mpi.broadcast(rank == 0 and a or nil)
      assert.same(grid(0, 5, 3), made:table())
      assert.is_true(rawequal(a, mpi.broadcast(a, { root = last_rank })))
      assert.same(grid(last_rank, 5, 3), a:table())
    end)

    it("gather joins first axes of any lengths", function()
      local expected = joined(function(other)
        return grid(other, (other * 3 + 2) % 5, 3)
      end)
      local a = own((rank * 3 + 2) % 5, 3)
      for root = 0, last_rank do
        local whole = mpi.gather(a, { root = root })
        assert.same(rank == root and expected or nil, whole and whole:table())
      end
      assert.same(expected, mpi.allgather(a):table())
    end)

    it("scatter deals rows evenly, or by counts", function()
      for _, rows in ipairs { 0, 1, 7, 12 } do
        local part = mpi.scatter(rank == 0 and own(rows, 3) or nil)
        assert.same({ unpack(grid(0, rows, 3), mpi.range(rows)) }, part:table())
      end
      local counts = list(size, function(i)
        return i == 1 and 5 or 0
      end)
      local part = mpi.scatter(own(5, 3), { root = last_rank, counts = counts })
      assert.same(rank == 0 and grid(last_rank, 5, 3) or {}, part:table())
    end)

    it("alltoall deals rows evenly, or by counts", function()
      local expected = joined(function(other)
        return { unpack(grid(other, 7 + other, 3), mpi.range(7 + other)) }
      end)
      assert.same(expected, mpi.alltoall(own(7 + rank, 3)):table())

      local counts = list(size, function(i)
        return i == size and rank or 0
      end)
      local got, got_counts = mpi.alltoall(own(rank, 3), { counts = counts })
      local all = joined(function(other)
        return grid(other, other, 3)
      end)
      assert.same(rank == last_rank and all or {}, got:table())
      assert.equal(rank == last_rank and last_rank or 0, got_counts[size])
    end)

    it("allreduce combines elements, and leaves its input", function()
      for _, shape in ipairs { { 1, 1 }, { 0, 3 }, { 7, 5 }, { 90, 70 } } do
        local a, base = own(unpack(shape)), array(grid(0, unpack(shape)), shape[2], "i32")
        assert.array_equal(base * size + 5000 * size * last_rank, mpi.allreduce("+", a))
        assert.array_equal(base + 10000 * last_rank, mpi.allreduce("max", a))
        assert.same(grid(rank, unpack(shape)), a:table())
      end
    end)

    it("halo fills ghosts along either axis, and leaves the outer ends", function()
      for case = 0, 7 do
        local width, axis, periodic = case % 2 + 1, math.floor(case / 2) % 2 + 1, case >= 4
        local function rows_of(other)
          return grid(other, 6 + other, 4)
        end
        local expected, low, high = rows_of(rank), rows_of(before), rows_of(after)
        for i = 1, width do
          if periodic or rank > 0 then expected[i] = low[#low - 2 * width + i] end
          if periodic or rank < last_rank then expected[#expected - width + i] = high[width + i] end
        end
        local a = own(6 + rank, 4)
        mpi.halo(
          axis == 1 and a or a:transpose(),
          { width = width, axis = axis, periodic = periodic }
        )
        assert.same(expected, a:table())
      end
    end)
  end)
end

describe("any type", function()
  it("arrives bit for bit", function()
    local nested =
      ka.struct("nested", { { "flag", "u8" }, { "a_field_with_quite_a_long_name", pair } })
    for _, dtype in ipairs { "u8", "i16", "f16", "u64", "f32", pair, nested } do
      local function bytes(owner)
        return string.char(unpack(support.random(owner).integers(48, 0, 255)))
      end
      local got = mpi.sendrecv(ka.from_bytes(bytes(rank), dtype), after, before)
      assert.equal(dtype, got.dtype)
      assert.equal(bytes(before), got:bytes())
    end
    assert.same(before % 2 == 0, mpi.sendrecv(ka.array { rank % 2 == 0 }, after, before)[1])
    assert.equal(0, mpi.broadcast(ka.full({}, rank)):table())
  end)

  it("of plain value travels too", function()
    local function value(owner)
      return { step = owner, big = 2 ^ 60 + 1LL, text = ("é"):rep(40000 * owner), { false } }
    end
    assert.same(value(before), mpi.sendrecv(value(rank), after, before))
    assert.same(value(last_rank), mpi.broadcast(value(rank), { root = last_rank }))
    assert.is_false(mpi.sendrecv(false, after, before))
    local all = list(size, function(i)
      return value(i - 1)
    end)
    assert.same(all, mpi.allgather(value(rank)))
    assert.same(rank == 0 and all or nil, mpi.gather(value(rank)))
  end)
end)

describe("sendrecv", function()
  it("has open ends in a chain", function()
    local got = mpi.sendrecv(rank, rank < last_rank and after or nil, rank > 0 and before or nil)
    assert.equal(rank > 0 and before or nil, got)
  end)

  it("pairs with a recv and then a send", function()
    local a = ka.full(10 ^ 5, rank)
    if rank == 0 and size > 1 then assert.equal(1, mpi.sendrecv(a, 1, 1)[-1]) end
    if rank == 1 then
      assert.equal(0, mpi.recv(0)[-1])
      mpi.send(a, 0)
    end
  end)
end)

describe("allreduce", function()
  it("combines numbers in order of rank", function()
    local sum, product = 0, 1
    for other = 0, last_rank do
      sum, product = sum + 0.1 * 7 ^ other, product * (other + 2)
    end
    assert.equal(sum, mpi.allreduce("+", 0.1 * 7 ^ rank))
    assert.equal(product, mpi.allreduce("*", rank + 2))
    assert.equal(-last_rank, mpi.allreduce("min", -rank))
    assert.equal(last_rank, mpi.allreduce("max", rank))
  end)

  it("keeps 64-bit integers exact, and fractions beside them", function()
    assert.is_true(2 ^ 60 + 0LL + size == mpi.allreduce("+", rank == 0 and 2 ^ 60 + 1LL or 1))
    assert.equal(1 + last_rank / 2, tonumber(mpi.allreduce("+", rank == 0 and 1LL or 0.5)))
  end)

  it("orders negative numbers below unsigned 64-bit integers", function()
    local value = rank == 0 and 0ULL - 5 or -1
    assert.equal("18446744073709551611ULL", tostring(mpi.allreduce("max", value)))
    assert.equal(size == 1 and value or -1, mpi.allreduce("min", value))
  end)

  it("passes on a NaN from any rank", function()
    for owner = 0, last_rank do
      local value = rank == owner and 0 / 0 or 1
      local number, element =
        mpi.allreduce("max", value), mpi.allreduce("min", ka.array { value })[1]
      assert.is_true(number ~= number and element ~= element)
    end
  end)

  it("gives every rank the same bits", function()
    local sum = mpi.allreduce("+", ka.rand(1001))
    assert.equal(mpi.broadcast(sum:bytes()), sum:bytes())
  end)

  it("takes a wider type, and an operator that does not commute", function()
    local wide = mpi.allreduce("+", ka.full({}, 200, "u8"), { dtype = "i32" })
    assert.array_equal(ka.full({}, 200 * size, "i32"), wide)
    local latest =
      mpi.allreduce("b ? b : a", ka.array({ rank + 1, 9 - rank }, "i32"), { neutral = 0 })
    assert.same({ size, 9 - last_rank }, latest:table())
  end)
end)

describe("sort", function()
  local function check(make, options, precedes)
    local expected = joined(make)
    table.sort(expected, precedes)
    local values = make(rank)
    local part = mpi.sort(#values == 0 and ka.empty(0, "i32") or ka.array(values, "i32"), options)
    assert.same(expected, mpi.allgather(part):table())
    assert.is_true(math.abs(#part - #expected / size) < 1 + 0.01 * #expected / size)
  end

  it("gives even parts, however keys repeat and lie", function()
    for _, greatest in ipairs { 0, 1, 4, 10 ^ 9 } do
      for _, count in ipairs { 0, 1, 10, 5003 } do
        check(function(owner)
          return support.random(owner).integers(count * (owner + 1), 0, greatest)
        end)
      end
      check(function(owner)
        return support.random(owner).integers(owner == last_rank and 20011 or 0, 0, greatest)
      end)
    end
    check(function(owner)
      return support.random(owner).integers(9001, -100 * owner, -100 * owner + 50)
    end)
  end)

  it("descends", function()
    check(function(owner)
      return support.random(owner).integers(3001, 0, 5)
    end, { descending = true }, function(a, b)
      return a > b
    end)
  end)

  it("is stable across ranks, in any order", function()
    local function make(owner)
      local random = support.random(owner)
      return list(3001, function(i)
        return { key = random.integer(1, 3), from = owner * 3001 + i }
      end)
    end
    local expected = joined(make)
    table.sort(expected, function(a, b)
      return a.key < b.key or a.key == b.key and a.from < b.from
    end)
    local part = mpi.sort(ka.array(make(rank), pair), { less = "a.key < b.key" })
    assert.same(expected, mpi.allgather(part):table())
  end)

  it("puts NaN last, from a view", function()
    local view = ka.array({ 0 / 0, 9, rank, 9, -1 / 0 }):slice { 1, 5, 2 }
    local whole = mpi.allgather(mpi.sort(view))
    assert.same({ -1 / 0, 0, last_rank }, { whole[size], whole[size + 1], whole[2 * size] })
    assert.equal(size, ka.isnan(whole:slice { 2 * size + 1, -1 }):count())
  end)
end)

describe("a rank", function()
  it("has its own random stream, which a seed repeats", function()
    ka.seed(7)
    local drawn, seen = ka.rand(16):bytes(), {}
    for _, other in ipairs(mpi.allgather(drawn)) do
      assert.is_nil(seen[other])
      seen[other] = true
    end
    ka.seed(7)
    assert.equal(drawn, ka.rand(16):bytes())
  end)

  it("has an even share of a range", function()
    local next_position = 1
    for other = 0, last_rank do
      local first, last = mpi.range(10, other)
      assert.equal(next_position, first)
      assert.is_true(math.abs(last - first + 1 - 10 / size) < 1)
      next_position = last + 1
    end
    assert.equal(11, next_position)
  end)
end)

describe("an error on every rank", function()
  -- The ranks must also still be in step afterwards.
  local function refused(pattern, call, ...)
    local succeeded, message = pcall(call, ...)
    assert.is_false(succeeded)
    assert.matches("^spec/mpi/calls.lua:%d+: .*" .. pattern, message)
    assert.equal(size, mpi.allreduce("+", 1))
  end

  local odd = rank == last_rank

  it("comes of one rank's bad arguments", function()
    local a, freed = ka.zeros { 4, 2 }, ka.zeros(4)
    freed:free()
    refused("root must be a rank, from 0 to %d, not 9", mpi.gather, a, { root = odd and 9 or 0 })
    refused("did you mean 'width'", mpi.halo, a, odd and { widht = 1 } or nil)
    refused("axis 1 has length 2, but width 1 needs 3", mpi.halo, ka.zeros(odd and 2 or 3))
    refused("width must be a whole number", mpi.halo, a, { width = odd and -1 or 1 })
    refused("freed", mpi.allgather, odd and freed or a)
    refused("has no axis", mpi.gather, ka.zeros {})
    refused("cannot send", mpi.broadcast, { a })
    refused("expected an array or a number", mpi.allreduce, "+", odd and "1" or 1)
    refused("the operator must be", mpi.allreduce, "sum", a)
    refused("a number takes", mpi.allreduce, "a + b", 1, { neutral = 0 })
    refused("needs one axis", mpi.sort, a)
    refused("expected an array", mpi.scatter, nil)
    refused("counts must be a list of", mpi.alltoall, a, { counts = {} })
    refused("counts add up to", mpi.scatter, a, { counts = ka.full(size, 5):table() })
  end)

  it("comes of a fault in one rank's kernel", function()
    local overrun = ka.kernel "kernel void overrun(global int *x) { x[x[0]] = 1; }"
    refused("overrun", function()
      overrun(ka.full(1, odd and 5 or 0, "i32"))
      mpi.barrier()
    end)
  end)

  it("comes of a message to oneself or to no rank", function()
    refused("would wait for itself", mpi.send, 1, rank)
    refused("would wait for itself", mpi.recv, rank)
    refused("to must be a rank", mpi.send, 1, size)
    refused("from must be a rank", mpi.recv, nil)
  end)

  it("comes of a message that does not fit, and leaves out alone", function()
    local out = ka.ones(3)
    local pattern = "sent f32 of shape {50000}, but out is f32 of shape {3}"
    refused(pattern, mpi.sendrecv, ka.zeros(50000), after, before, { out = out })
    assert.same({ 1, 1, 1 }, out:table())
    assert.same({ before }, mpi.sendrecv(ka.array { rank }, after, before):table())
  end)

  it("comes of an operator that does not compile", function()
    refused("missing", mpi.allreduce, "a + missing", ka.zeros(1), { neutral = 0 })
  end)

  if size == 1 then return end

  it("comes of types or shapes that differ", function()
    local function sum(a)
      return mpi.allreduce("+", a)
    end
    local calls = { sum, mpi.broadcast, mpi.gather, mpi.allgather, mpi.alltoall, mpi.halo }
    for _, call in ipairs(calls) do
      local pattern = "rank 0 has f32 of shape {4, 2}, but rank %d has "
      refused(pattern .. "i32 of shape {4, 2}", call, ka.zeros({ 4, 2 }, odd and "i32" or "f32"))
      refused(pattern .. "f32 of shape {4, 3}", call, ka.zeros { 4, odd and 3 or 2 })
      refused(pattern .. "f32 of shape {8}", call, ka.zeros(odd and 8 or { 4, 2 }))
    end
    refused("rank 0 has f32 of shape {1}, but rank %d has 1;", sum, odd and 1 or ka.zeros(1))
    refused("has u32", mpi.sort, ka.zeros(0, odd and "u32" or "i32"))
    local other = ka.struct("pair", { { "key", "f32" }, { "from", "i32" } })
    refused("pair %(key f32, from i32%)", mpi.gather, ka.zeros(1, odd and other or pair))
  end)

  it("comes of calls or options that differ", function()
    refused(
      "is in mpi.allgather, but rank %d is in mpi.barrier",
      odd and mpi.barrier or mpi.allgather
    )
    refused(
      "%(%+%), but rank %d is in mpi.allreduce %(max%)",
      mpi.allreduce,
      odd and "max" or "+",
      1
    )
    refused("%(root 1%)", mpi.broadcast, 1, { root = odd and 1 or 0 })
    refused("periodic", mpi.halo, ka.zeros(3), { periodic = odd })
  end)
end)
