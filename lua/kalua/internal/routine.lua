-- Planning a call takes longer than the work on a small array. So the host tapes what a routine
-- does to arrays, and plays that when the arguments are alike again: arrays of the same types and
-- layouts, and equal values beside them.
--
-- What a routine does must follow from its arguments alone, and it must do nothing but make, fill,
-- copy and launch on arrays, and wait. It returns arrays, or else one element exactly as it read
-- it. A call that otherwise reads or writes elements is noticed, and is just not taped.

local Array = require "kalua.internal.array"
local core = require "kalua.core"
local ka = require "kalua.internal.namespace"

local routine = {}

---@generic F: function
---@param plan F
---@return F
function routine.new(plan)
  return core.routine(plan)
end

---Makes routines of public functions, and of the methods with the same names.
---@param names string separated by spaces
function routine.adopt(names)
  for name in names:gmatch "%S+" do
    local made = core.routine(ka[name] or Array[name])
    for _, owner in ipairs { ka, Array } do
      owner[name] = owner[name] and made
    end
  end
end

---Marks one of the routine's own numbers as free to vary from call to call. The mark may only be
---passed to kernels, and the plan may only depend on whether the number is whole, and on whether it
---fits the kernels' parameters. Other values come back as they are.
---@type fun(value: any): any
routine.varying = core.varying

return routine
