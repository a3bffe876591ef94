local ka = require "kalua"
local lfs = require "lfs"
local support = require "spec.support"

local TYPES = { "bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64" }

local PYTHON_PRELUDE = [[
import numpy as np, zipfile
TYPES = dict(zip("bool i8 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64".split(),
                 "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split()))
]]

-- Runs Python in the folder, or in a new one, and returns the folder with a slash.
local function python(source, folder)
  folder = folder or support.folder() .. "/"
  local result = support.shell({ support.python, "-c", PYTHON_PRELUDE .. source }, { cwd = folder })
  assert.equal(0, result.status, result.stderr)
  return folder
end

-- {{0, 1, 2}, {3, 4, 5}}, or for bool whether these are not 0.
local function six(dtype)
  if dtype == "bool" then return { { false, true, true }, { true, true, true } } end
  return { { 0, 1, 2 }, { 3, 4, 5 } }
end

local function counting(shape)
  local array = ka.empty(shape, "i32")
  array:host(function(elements, count)
    for i = 0, tonumber(count) - 1 do
      elements[i] = i
    end
  end)
  return array
end

local function npy(dict, data)
  return ("\x93NUMPY\1\0%s%s%s"):format(
    string.char(#dict % 256, math.floor(#dict / 256)),
    dict,
    data or ""
  )
end

local function header(descr, shape)
  return ("{'descr': %s, 'fortran_order': False, 'shape': %s}"):format(descr, shape)
end

local function refusal(path)
  local loaded, message = pcall(ka.load, path)
  assert.is_false(loaded)
  assert.matches(path, message, 1, true)
  return message
end

local function names_in(folder)
  local names = {}
  for name in lfs.dir(folder) do
    names[#names + 1] = name:match "^%.%.?$" == nil and name or nil
  end
  table.sort(names)
  return names
end

describe("ka.load", function()
  it("reads every type from NumPy, in either byte order and either layout", function()
    local folder = python [[
for name, code in TYPES.items():
    for order in "<>":
        for layout in "CF":
            np.save(name + order + layout, np.arange(6).reshape(2, 3).astype(order + code, layout))
]]
    for _, dtype in ipairs(TYPES) do
      for _, form in ipairs { "<C", "<F", ">C", ">F" } do
        local array = ka.load(folder .. dtype .. form .. ".npy")
        assert.equal(dtype, array.dtype)
        assert.array_equal(six(dtype), array, dtype .. form)
      end
    end
  end)

  it("reads Fortran order at sizes on both sides of its buffer", function()
    local shapes = {
      { 700, 900 },
      { 300001, 2 },
      { 2, 300001 },
      { 67, 3, 41, 70 },
      { 601, 503, 2 },
      { 1, 5, 1 },
    }
    local source =
      "np.save('%d', np.asfortranarray(np.arange(np.prod([%s]), dtype='>i4').reshape(%s)))\n"
    local lines = ""
    for i, shape in ipairs(shapes) do
      lines = lines .. source:format(i, table.concat(shape, ","), table.concat(shape, ","))
    end
    local folder = python(lines)
    for i, shape in ipairs(shapes) do
      assert.array_equal(counting(shape), ka.load(folder .. i .. ".npy"))
    end
  end)

  it("reads versions 1 to 3, no dimensions and no elements", function()
    local folder = python [[
for major in 1, 2, 3:
    np.lib.format.write_array(open(f"{major}.npy", "wb"), np.arange(3), (major, 0))
np.save("scalar", np.float32(2.5))
np.save("empty", np.zeros((3, 0, 2), "u2", "F"))
]]
    for major = 1, 3 do
      assert.array_equal({ 0, 1, 2 }, ka.load(folder .. major .. ".npy"))
    end
    local scalar = ka.load(folder .. "scalar.npy")
    assert.same({ {}, 2.5 }, { scalar.shape, scalar:get() })
    assert.same({ 3, 0, 2 }, ka.load(folder .. "empty.npy").shape)
  end)

  it("reads headers as other programs write them", function()
    local dict = '{"shape":(2L,),\n"fortran_order":False,"descr":"=u1"}'
    assert.array_equal({ 7, 8 }, ka.load(support.folder { a = npy(dict, "\7\8 and more") } .. "/a"))
  end)

  it("reads structs: packed, aligned, nested, and with fields in both byte orders", function()
    local folder = python [[
fields = [("flag", "u1"), ("at", [("u", ">i2"), ("v", "<f4")]), ("id", ">i8")]
for name, align in ("packed", False), ("aligned", True):
    np.save(name, np.array([(1, (-2, 0.5), 3), (4, (5, 6), -7)], np.dtype(fields, align=align)))
]]
    local expected = {
      { flag = 1, at = { u = -2, v = 0.5 }, id = 3 },
      { flag = 4, at = { u = 5, v = 6 }, id = -7 },
    }
    assert.array_equal(expected, ka.load(folder .. "packed.npy"))
    assert.array_equal(expected, ka.load(folder .. "aligned.npy"))
  end)

  it("takes any byte but 0 for true, as NumPy does", function()
    local folder = python [[
mask = np.array([0, 255, 2, 1] + [0] * 9 + [128], "u1").view("?")
np.save("mask", mask)
np.save("last", mask[4:])
np.save("field", np.rec.fromarrays([np.arange(14), mask], names="id,hit"))
]]
    assert.equal(4, ka.load(folder .. "mask.npy"):sum())
    assert.equal(1, ka.load(folder .. "last.npy"):sum())
    assert.equal(4, ka.load(folder .. "field.npy"):field("hit"):sum())
  end)

  it("passes over what macOS adds to an archive", function()
    local folder = python [[
np.savez("a", x=1)
with zipfile.ZipFile("a.npz", "a") as archive:
    archive.writestr("__MACOSX/._x.npy", "attributes")
]]
    assert.same({ x = 1 }, ka.load(folder .. "a.npz"))
  end)

  it("reads archives, stored and deflated, with numbers as numbers", function()
    local folder = python [[
members = {"grid": np.arange(6.0, dtype=">f4").reshape(3, 2).T, "dt": 0.1, "step": 2**53 + 1,
           "done": True, "é/x.y": np.arange(300000, dtype="i4")}
np.savez("stored", **members)
np.savez_compressed("deflated", **members)
np.savez("empty")
]]
    for _, name in ipairs { "stored.npz", "deflated.npz" } do
      local members = ka.load(folder .. name)
      assert.array_equal({ { 0, 2, 4 }, { 1, 3, 5 } }, members.grid)
      assert.array_equal(counting(300000), members["é/x.y"])
      assert.same(
        { 0.1, "9007199254740993LL", true },
        { members.dt, tostring(members.step), members.done }
      )
    end
    assert.same({}, ka.load(folder .. "empty.npz"))
  end)

  it("names what it cannot hold, and reads the other members when asked", function()
    local folder = python [[
np.save("object", np.array([{}, 1], object))
np.save("complex", np.ones(2, "c8"))
np.save("vector", np.ones(2, [("xyz", "f4", 3)]))
np.savez("mixed", n=3, title="text")
import pickle; pickle.dump(np.ones(2), open("pickle", "wb"))
]]
    assert.matches("pickled Python objects", refusal(folder .. "object.npy"))
    assert.matches(
      "complex numbers of the unsupported type '<c8'",
      refusal(folder .. "complex.npy")
    )
    assert.matches("field 'xyz' is an array", refusal(folder .. "vector.npy"))
    assert.matches("is a pickle", refusal(folder .. "pickle"))
    assert.matches("'title' in .*strings", refusal(folder .. "mixed.npz"))
    assert.same({ n = 3 }, ka.load(folder .. "mixed.npz", { only = { "n" } }))
    assert.error_matches(function()
      ka.load(folder .. "mixed.npz", { only = { "m" } })
    end, "no member 'm'")
  end)

  it("names the cause for a damaged file, and allocates nothing for it", function()
    local peak = ka.memory().peak
    for bytes, cause in pairs {
      [""] = "it is empty",
      ["1,2,3\n4,5,6\n"] = "not a .npy or .npz file",
      ["\x93NUMPY\4\0"] = "version 4.0",
      ["\x93NUMPY\2\0\255\255\255\255"] = "claims 4294967295 bytes",
      ["\x93NUMPY\1\0\100\0{"] = "ends inside its header",
      ["PK\3\4 and no more"] = "archive is truncated or damaged",
      [npy(header("'<f4'", "(3,)"), "12345678")] = "12 bytes, but only 8 follow",
      [npy(header("'<f4'", "(1000000000,)"))] = "4000000000 bytes, but only 0 follow",
      [npy(header("'<f4'", "(4294967296, 4294967296)"))] = "more than 2^63 bytes",
      [npy(header("'<f4'", "(99999999999999999999,)"))] = "beyond 2^63",
      [npy(header("'<f4'", "(-1,)"))] = "expected a length",
      [npy(header("'<f4'", "(" .. ("1,"):rep(17) .. ")"))] = "limit of 16",
      [npy(header(("[('a', "):rep(99), "()"))] = "nest more than 16",
      [npy(header("[" .. ("('a', 'u1'),"):rep(600) .. "]", "()"))] = "more than 511 fields",
      [npy(header("[]", "()"))] = "no fields",
      [npy "{'descr': '<f4', 'shape': ()}"] = "lacks 'fortran_order'",
      [npy "{'descr': '<f4"] = "closing quote",
    } do
      assert.matches(cause, refusal(support.folder { file = bytes } .. "/file"), 1, true)
    end
    assert.matches("No such file", refusal(support.folder() .. "/missing.npy"))
    assert.matches("not a regular file", refusal(support.folder()))
    assert.equal(peak, ka.memory().peak)
  end)

  it("refuses archives that lie about sizes, or hold no arrays", function()
    local folder = python [[
import io
claim = io.BytesIO()
np.lib.format.write_array_header_1_0(claim, {"descr": "u1", "fortran_order": False, "shape": (2**30,)})
for name, method in ("stored", 0), ("deflated", 8), ("bzip2", 12):
    with zipfile.ZipFile(name, "w", method) as archive:
        archive.writestr("a.npy", claim.getvalue())
        archive.filelist[0].file_size = 2**31
with zipfile.ZipFile("text", "w") as archive:
    archive.writestr("a.txt", "words")
]]
    assert.matches("more than the archive holds", refusal(folder .. "stored"))
    assert.matches("more than the archive holds", refusal(folder .. "deflated"))
    assert.matches("neither stored nor deflated", refusal(folder .. "bzip2"))
    assert.matches("no .npy file in it", refusal(folder .. "text"))
  end)

  it("never gives wrong values for an archive with a changed or missing byte", function()
    local path = support.folder() .. "/a.npz"
    for _, compress in ipairs { false, true } do
      ka.save(path, { a = counting(20) }, { compress = compress })
      local bytes = support.read(path)
      for i = 1, #bytes do
        support.write(
          path,
          bytes:sub(1, i - 1) .. string.char(bit.bxor(bytes:byte(i), 4)) .. bytes:sub(i + 1)
        )
        local loaded, members = pcall(ka.load, path)
        if loaded then assert.array_equal(counting(20), select(2, next(members))) end
        refusal(support.write(path, bytes:sub(1, i - 1)))
      end
    end
  end)
end)

describe("ka.save", function()
  it("writes every type as NumPy does", function()
    local folder = support.folder() .. "/"
    for _, dtype in ipairs(TYPES) do
      ka.save(folder .. dtype .. ".npy", ka.array(six(dtype), dtype))
    end
    ka.save(folder .. "empty.npy", ka.zeros { 0, 3 })
    ka.save(folder .. "number.npy", 0.1)
    python(
      [[
for name, code in TYPES.items():
    got = np.load(name + ".npy", mmap_mode="r")
    assert got.dtype == code and got.offset % 64 == 0, name
    assert np.array_equal(got, np.arange(6).reshape(2, 3).astype(code)), name
assert np.load("empty.npy").shape == (0, 3)
assert np.load("number.npy").shape == () and np.load("number.npy") == 0.1
]],
      folder
    )
  end)

  it("writes views, and arrays of many pieces", function()
    local folder, array = support.folder() .. "/", counting { 3, 1500, 1501 }
    ka.save(folder .. "whole.npy", array)
    ka.save(folder .. "row.npy", array[2])
    ka.save(folder .. "views.npz", {
      turned = array:transpose(),
      mixed = array:transpose { 2, 3, 1 },
      back = array:slice({}, { -1, 1, -1 }, { 2, -1 }),
    })
    python(
      [[
a = np.arange(3 * 1500 * 1501).reshape(3, 1500, 1501)
assert np.array_equal(np.load("whole.npy"), a) and np.array_equal(np.load("row.npy"), a[1])
views = np.load("views.npz")
assert np.array_equal(views["mixed"], a.transpose(1, 2, 0))
assert np.array_equal(views["turned"], a.T) and np.array_equal(views["back"], a[:, ::-1, 1:])
]],
      folder
    )
    assert.array_equal(array, ka.load(folder .. "whole.npy"))
  end)

  it("writes structs, which come back as the same type", function()
    local inner = ka.struct("saved_inner", { { "w", "f32" }, { "tag", "u8" } })
    local outer =
      ka.struct("saved_outer", { { "on", "bool" }, { "part", inner }, { "serial", "i64" } })
    local folder = support.folder() .. "/"
    local array = ka.array({ { on = true, part = { w = 1.5, tag = 2 }, serial = -3 } }, outer)
    ka.save(folder .. "a.npy", array)
    python(
      [[
a = np.load("a.npy")
assert a.dtype.names == ("on", "part", "serial") and a.tolist() == [(True, (1.5, 2), -3)], a
]],
      folder
    )
    assert.equal(outer, ka.load(folder .. "a.npy").dtype)
    assert.array_equal(array, ka.load(folder .. "a.npy"))
  end)

  it("writes archives of arrays and numbers", function()
    local folder = support.folder() .. "/"
    local big = require("ffi").new("uint64_t") - 1
    local members = { zeros = ka.zeros(100000), dt = 0.1, on = true, big = big, ["é"] = ka.f32(2) }
    ka.save(folder .. "stored.npz", members)
    ka.save(folder .. "deflated.npz", members, { compress = true })
    ka.save(folder .. "empty.npz", {})
    python(
      [[
for name in "stored.npz", "deflated.npz":
    assert zipfile.ZipFile(name).testzip() is None
    got = np.load(name)
    assert sorted(got) == ["big", "dt", "on", "zeros", "é"]
    assert got["dt"] == 0.1 and got["on"].dtype == bool and got["big"].item() == 2**64 - 1
    assert got["é"].dtype == "f4" and np.array_equal(got["zeros"], np.zeros(100000))
assert not zipfile.ZipFile("empty.npz").namelist()
]],
      folder
    )
    assert.is_true(lfs.attributes(folder .. "deflated.npz", "size") < 5000)
    assert.equal(0.1, ka.load(folder .. "deflated.npz").dt)
  end)

  it("refuses what it cannot write, and leaves no file", function()
    local folder, array, freed = support.folder(), ka.zeros(1), ka.zeros(1)
    freed:free()
    for cause, call in pairs {
      ["ka.array"] = { folder .. "/a.npy", { 1, 2 } },
      ["change its ending"] = { folder .. "/a.npy", { a = array } },
      ["takes a table"] = { folder .. "/a.npz", array },
      ["title must be an array"] = { folder .. "/a.npz", { a = array, title = "text" } },
      ["must be an array"] = { folder .. "/a.npy" },
      ["limit of 1000"] = { folder .. "/a.npz", { [("n"):rep(1001)] = 1 } },
      ["freed"] = { folder .. "/a.npy", freed },
      ["path comes first"] = { array, folder .. "/a.npy" },
      ["zero byte"] = { folder .. "/a\0.npy", array },
      ["No such file"] = { folder .. "/missing/a.npy", array },
      ["did you mean 'compress'"] = { folder .. "/a.npz", {}, { compres = true } },
    } do
      assert.error_matches(function()
        ka.save(unpack(call))
      end, cause, 1, true)
    end
    assert.same({}, names_in(folder))
  end)

  it("reports a write that fails, and keeps the old file #once", function()
    local folder = support.folder { ["a.npy"] = "old", ["a.npz"] = "old", ["a.png"] = "old" }
    local script = [[
      local ka, ffi = require "kalua", require "ffi"
      local noise = ka.rand { 1000, 1000 }
      ka.sync()
      ffi.cdef "int setrlimit(int, const long *); void *signal(int, intptr_t);"
      local RLIMIT_FSIZE, SIGXFSZ, SIG_IGN = 1, 25, 1
      ffi.C.signal(SIGXFSZ, SIG_IGN)
      ffi.C.setrlimit(RLIMIT_FSIZE, ffi.new("long[2]", 100000, 100000))
      print(select(2, pcall(ka.save, "a.npy", noise)))
      print(select(2, pcall(ka.save, "a.npz", { noise = noise })))
      print(select(2, pcall(ka.image, "a.png", noise)))]]
    local result = support.script(script, { cwd = folder })
    assert.matches(
      "a.npy: File too large\n.*a.npz: File too large\n.*a.png: File too large\n",
      result.stdout
    )
    assert.same({ "a.npy", "a.npz", "a.png" }, names_in(folder))
    for _, name in ipairs(names_in(folder)) do
      assert.equal("old", support.read(folder .. "/" .. name))
    end
  end)

  it("reports a full disk", function()
    for _, value in ipairs { ka.zeros(3), { a = ka.zeros(3) }, {} } do
      assert.error_matches(function()
        ka.save("/dev/full", value)
      end, "No space left on device")
    end
  end)
end)
