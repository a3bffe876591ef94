-- Runs the Lua samples of each page as one script, in a scratch folder, and follows its links.

local lfs = require "lfs"
local support = require "spec.support"

local pages = {}
for _, folder in ipairs { "", "docs/" } do
  for name in lfs.dir(support.root .. "/" .. folder) do
    pages[#pages + 1] = name:match "%.md$" and folder .. name
  end
end
table.sort(pages)

-- The page with all but its samples blanked, so that an error names the page's own line.
local function samples_of(text)
  local lines, inside = {}, false
  for line in text:gmatch "(.-)\n" do
    local fence = line:match "^%s*```"
    lines[#lines + 1] = inside and not fence and line or ""
    if fence then inside = line:match "```lua%s*$" ~= nil end
  end
  return table.concat(lines, "\n")
end

describe("the manual #once", function()
  for _, page in ipairs(pages) do
    local text = support.read(support.root .. "/" .. page)
    local samples, name = samples_of(text), page:match "[^/]*$"

    if samples:match "%S" then
      it("has samples that run in " .. page, function()
        local through_busted = samples:match "\ndescribe%("
        local arguments = through_busted and { "--spec", "page_spec.lua" } or { name }
        local folder = support.folder { [arguments[#arguments]] = samples }
        local result = support.run(arguments, { cwd = folder })
        assert.equal(0, result.status, result.stdout .. result.stderr)
      end)
    end

    it("has links that lead somewhere in " .. page, function()
      local missing = {}
      for target in text:gsub("```.-```", ""):gsub("`.-`", ""):gmatch "%]%(([^)#]+)[^)]*%)" do
        local path = support.root .. "/" .. page:gsub("[^/]*$", "") .. target
        missing[#missing + 1] = not (target:match "^%a+:" or lfs.attributes(path)) and target or nil
      end
      assert.same({}, missing)
    end)
  end
end)
