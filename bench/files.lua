-- Saving and loading NumPy's files, through the page cache.

local ka = require "kalua"
local suite = require "kalua.suite"

local COLUMNS = 1000

---A path whose file is removed when the returned holder is collected.
---@return {path: string}
local function scratch_file()
  local path, guard = os.tmpname(), newproxy(true)
  getmetatable(guard).__gc = function()
    os.remove(path)
  end
  return { path = path, guard = guard }
end

local FORMATS = {
  { "npy", ka.save, ka.load },
  {
    "npz",
    function(path, x)
      ka.save(path, { x = x })
    end,
    function(path)
      return ka.load(path).x
    end,
  },
}

local function add_rows(n, format, save, load)
  local function prepare(timed)
    return function()
      local file, x = scratch_file(), ka.rand { n / COLUMNS, COLUMNS }
      save(file.path, x)
      local function run()
        return timed(file.path, x)
      end
      local function check()
        suite.expect(x[#x], load(file.path)[#x])
      end
      return run, check
    end
  end
  for _, row in ipairs {
    { "save", save },
    {
      "load",
      function(path)
        return load(path)
      end,
    },
  } do
    suite.add {
      name = ("files/%s/%s/%d"):format(row[1], format, n),
      bytes = 4 * n,
      targets = { NumPy = 1 },
      prepare = prepare(row[2]),
    }
  end
end

for _, format in ipairs(FORMATS) do
  for _, n in ipairs { 1e4, 1e6, 1e7 } do
    add_rows(n, unpack(format))
  end
end
