-- Files: NumPy's formats, and pictures.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local core = require "kalua.core"

---@class kalua
local ka = require "kalua.internal.namespace"

local LONGEST_NAME, LONGEST_SIDE = 1000, 1000000

---@param path any
---@param ending string
---@return boolean
local function ends_in(path, ending)
  return type(path) == "string" and path:sub(-#ending) == ending
end

---@param members table
---@return string[] names of the files in the archive, sorted
---@return any[] values
local function list_members(members)
  local names, values = {}, {}
  for name in pairs(members) do
    if type(name) ~= "string" or name:find("%z") then
      local advice = "give a table such as {x = x}, or make an array of a list with ka.array"
      check.fail("save: %s cannot name a member of a .npz; %s", check.describe(name), advice)
    end
    if #name > LONGEST_NAME then
      check.fail("save: a name of %d bytes is over the limit of %d", #name, LONGEST_NAME)
    end
    names[#names + 1] = name
  end
  table.sort(names)
  for i, name in ipairs(names) do
    names[i], values[i] = name .. ".npy", members[name]
  end
  return names, values
end

---@class kalua.SaveOptions
---@field compress? boolean Deflate the members of a `.npz`, as `numpy.savez_compressed` does.

---Writes an array as NumPy's `.npy`, or a table of named arrays and numbers as a `.npz`.
---Lua numbers are stored as `f64`. The file is replaced in one step, so a save that fails leaves
---the old one whole.
---@param path string Used as it is: no ending is added.
---@param value kalua.Array|number|table<string, any>
---@param options? kalua.SaveOptions
function ka.save(path, value, options)
  local compress = check.options("save", options, { "compress" }).compress
  if compress ~= nil and type(compress) ~= "boolean" then
    check.fail("save: compress must be true or false, not %s", check.describe(compress))
  end
  if type(value) == "table" then
    local names, values = list_members(value)
    if ends_in(path, ".npy") then
      check.fail("save: a table is saved as a .npz, but the path is %s; change its ending", path)
    end
    core.save_npz(path, names, values, compress)
  elseif compress or ends_in(path, ".npz") then
    check.fail("save: a .npz, which alone can be compressed, takes a table such as {x = x}")
  else
    core.save_npy(path, value)
  end
end

---@param only any
---@return table<string, boolean>?
local function set_of_names(only)
  if only == nil then return nil end
  local names, advice = {}, 'load: only must be a list of names, such as {"x", "y"}'
  if type(only) ~= "table" then check.fail(advice) end
  for _, name in pairs(only) do
    if type(name) ~= "string" then check.fail(advice) end
    names[tostring(name)] = true
  end
  return names
end

---@class kalua.LoadOptions
---@field only? string[] The members of a `.npz` to read, when not all are wanted.

---Reads a `.npy` file as an array, or a `.npz` file as a table of arrays and numbers.
---Arrays go on the current device, row-major and in this machine's byte order whatever the
---file's. Elements with named fields get the `ka.struct` type that has the same fields.
---@param path string
---@param options? kalua.LoadOptions
---@return any contents A `kalua.Array`, or a table by name.
function ka.load(path, options)
  local wanted = set_of_names(check.options("load", options, { "only" }).only)
  local contents = core.load(path, wanted)
  for name in pairs(wanted or {}) do
    if type(contents) ~= "table" or contents[name] == nil then
      check.fail("load: %s has no member '%s'", path, name)
    end
  end
  return contents
end

---@param a any
local function check_picture(a)
  core.describe(a, "image")
  local shape = a.shape
  local channels = #shape == 3 and (shape[3] == 3 or shape[3] == 4)
  if type(a.dtype) ~= "string" then
    check.fail("image: structs have no colour; choose one field with a:field(name)")
  end
  if
    not (#shape == 2 or channels)
    or a.size == 0
    or math.max(shape[1], shape[2]) > LONGEST_SIDE
  then
    local forms = "{height, width}, or {height, width, 3 or 4} for colours, with sides of 1 to %d"
    check.fail(
      "image: the shape must be " .. forms .. ", not %s",
      LONGEST_SIDE,
      arguments.shape_text(shape)
    )
  end
end

---@param range any
---@return number low
---@return number high
local function check_range(range)
  local low, high
  if type(range) == "table" and #range == 2 then
    low, high = range[1], range[2]
  end
  local numbers = type(low) == "number" and type(high) == "number"
  if not (numbers and low ~= high and math.abs(low) < math.huge and math.abs(high) < math.huge) then
    check.fail("image: range must be two different finite numbers, as in {0, 1}")
  end
  return low, high
end

---@class kalua.ImageOptions
---@field range? number[] The values, `{low, high}`, at the two ends of the colour map; others are clipped. Default: the least and greatest finite elements, or for channels `{0, 255}` if they are integers and `{0, 1}` if not.
---@field colormap? "viridis"|"magma"|"inferno"|"plasma"|"gray"|"coolwarm" Default `"viridis"`.

---Writes an array as a PNG picture, one pixel for each element, with the first row at the top.
---An array of shape `{height, width}` goes through a colour map, and NaN gets a colour that the map
---lacks. One of shape `{height, width, 3}` holds red, green and blue, and a fourth channel alpha.
---@param path string
---@param a kalua.Array
---@param options? kalua.ImageOptions
function ka.image(path, a, options)
  options = check.options("image", options, { "range", "colormap" })
  check_picture(a)
  local range, palette = options.range, nil
  if a.ndim == 2 then
    palette = require "kalua.internal.colormap"(options.colormap or "viridis")
  elseif options.colormap then
    check.fail("image: an array with colour channels takes no colormap")
  else
    range = range or { 0, tostring(a.dtype):match("^[iu]") and 255 or 1 }
  end
  if range then
    core.save_image(path, a, palette, check_range(range))
  else
    core.save_image(path, a, palette)
  end
end
