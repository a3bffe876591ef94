-- Runs a program with no shell in between, which would add a millisecond to its time.

local ffi = require "ffi"

ffi.cdef [[
extern char **environ;
int posix_spawnp(int *pid, const char *file, const void *actions, const void *attributes,
                 const char **arguments, char **environment);
int waitpid(int pid, int *status, int options);
]]

---@param words string[] the program and its arguments
---@return boolean succeeded
return function(words)
  local pid, status = ffi.new "int[1]", ffi.new "int[1]"
  local arguments = ffi.new("const char *[?]", #words + 1)
  for i, word in ipairs(words) do
    arguments[i - 1] = word
  end
  return ffi.C.posix_spawnp(pid, words[1], nil, nil, arguments, ffi.C.environ) == 0
    and ffi.C.waitpid(pid[0], status, 0) > 0
    and status[0] == 0
end
