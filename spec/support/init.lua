-- What the specs share: paths, scratch files, child processes and seeded random data.

local lfs = require "lfs"

local support = {}

support.root = lfs.currentdir()
support.build = os.getenv "KALUA_BUILD" or support.root .. "/build"
support.kalua = support.build .. "/kalua"
-- A Python with NumPy 2, or nil: `./dev bench --peers` and `./dev ci` install one.
support.peers_python = os.getenv "KALUA_PYTHON"
-- A Python with some NumPy.
support.python = support.peers_python or "/usr/bin/python3"

function support.read(path)
  local file = assert(io.open(path, "rb"))
  local bytes = file:read "*a"
  file:close()
  return bytes
end

-- Returns the path.
function support.write(path, bytes)
  local file = assert(io.open(path, "wb"))
  assert(file:write(bytes))
  assert(file:close())
  return path
end

-- One word for the shell.
function support.quote(text)
  return "'" .. tostring(text):gsub("'", [['\'']]) .. "'"
end

local scratch, folder_count = nil, 0

-- A new folder that lasts until the run ends, holding `files`: contents by name.
function support.folder(files)
  if not scratch then
    local pipe = assert(io.popen "mktemp -d -t kalua-spec.XXXXXX")
    scratch = pipe:read "*l"
    pipe:close()
  end
  folder_count = folder_count + 1
  local folder = scratch .. "/" .. folder_count
  assert(lfs.mkdir(folder))
  for name, bytes in pairs(files or {}) do
    for slash in name:gmatch "()/" do
      lfs.mkdir(folder .. "/" .. name:sub(1, slash))
    end
    support.write(folder .. "/" .. name, bytes)
  end
  return folder
end

function support.remove_folders()
  if scratch then os.execute(("chmod -R u+rwx %s; rm -rf %s"):format(scratch, scratch)) end
end

local function environment_words(variables)
  local words = {}
  for name, value in pairs(variables or {}) do
    if value then
      table.insert(words, support.quote(name .. "=" .. value))
    else
      table.insert(words, 1, "-u " .. name)
    end
  end
  return table.concat(words, " ")
end

-- Runs a list of words, or a line for the shell, and returns `{status, stdout, stderr}`; a signal
-- gives 128 plus its number. Options: `env` (false unsets), `cwd`, `input`, `timeout` in seconds.
function support.shell(command, options)
  options = options or {}
  local words = {}
  for i, word in ipairs(type(command) == "string" and { "sh", "-c", command } or command) do
    words[i] = support.quote(word)
  end
  local streams = support.folder { stdin = options.input or "" }
  -- The outer shell would only add "Killed" to the specs' report.
  local line = "exec 2>/dev/null; "
    .. "(cd %s && exec timeout -k 5 %g env %s %s) <@/stdin >@/stdout 2>@/stderr; echo $?"
  local pipe = assert(
    io.popen(
      line:gsub("@", streams):format(
        support.quote(options.cwd or "."),
        options.timeout or 300,
        environment_words(options.env),
        table.concat(words, " ")
      )
    )
  )
  local status = tonumber(pipe:read "*a")
  pipe:close()
  return {
    status = status,
    stdout = support.read(streams .. "/stdout"),
    stderr = support.read(streams .. "/stderr"),
  }
end

-- support.shell on kalua with a list of arguments.
function support.run(arguments, options)
  return support.shell({ support.kalua, unpack(arguments) }, options)
end

-- support.run on a file script.lua that holds `source`.
function support.script(source, options)
  return support.run({ support.folder { ["script.lua"] = source } .. "/script.lua" }, options)
end

---Builds spec/support/NAME.c as a library for LD_PRELOAD.
---@param name string
---@return string path
function support.shim(name)
  local source, path =
    ("%s/spec/support/%s.c"):format(support.root, name), support.folder() .. "/shim.so"
  local built = support.shell { "cc", "-shared", "-fPIC", source, "-o", path }
  assert(built.status == 0, built.stderr)
  return path
end

-- A generator with a state of its own (Park and Miller's), the same on every machine.
function support.random(seed)
  local modulus = 2 ^ 31 - 1
  local state = (seed * 7919 + 104729) % (modulus - 1) + 1
  local random = {}

  -- In (0, 1), or between `low` and `high`.
  function random.float(low, high)
    state = state * 48271 % modulus
    return low and low + (high - low) * state / modulus or state / modulus
  end

  -- From `low` to `high`, inclusive.
  function random.integer(low, high)
    return low + math.floor(random.float() * (high - low + 1))
  end

  function random.choice(list)
    return list[random.integer(1, #list)]
  end

  local function lists_of(draw)
    return function(count, low, high)
      local list = {}
      for i = 1, count do
        list[i] = draw(low, high)
      end
      return list
    end
  end

  random.floats, random.integers = lists_of(random.float), lists_of(random.integer)
  return random
end

return support
