local support = require "spec.support"

describe("every public function #once", function()
  it(
    "meets bad arguments with an error at the caller's line, from finalisers and coroutines too",
    function()
      local result = support.run({ support.root .. "/spec/support/misuse.lua", "1", "20" }, {
        cwd = support.folder(),
        env = { LUA_PATH = support.root .. "/?/init.lua;;", POCL_DEVICES = "pthread pthread" },
        timeout = 900,
      })
      assert.same({ 0, "done\n" }, { result.status, result.stdout }, result.stderr)
    end
  )
end)
