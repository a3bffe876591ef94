-- How sorting and searching cut up their work: every size that is worth tuning.

local shapes = {}

shapes.GPU = {
  local_bytes = 18432, -- the most that a group's tile of keys may take
  merge_step = 7, -- items that a work-item merges; odd, to spread local memory's banks
  radix_step = 12, -- the most keys that a work-item ranks in one tile
  radix_groups = 6, -- for each compute unit
}

shapes.CPU = {
  whole_rows = 4, -- for each core; with fewer rows than that, every core takes part of each
  narrow_rows = 64, -- short rows that are worth a kernel with a block to fit them
  search_batch = 64, -- needles that are searched for in step
  sort_bytes = 49152, -- the most that one core is left to sort alone
  search_needles = 512, -- the most that one core is left to search for alone
}

shapes.SHORT = {
  length = 8, -- the most keys in a row that one work-item keeps in registers
  rows = 256, -- the fewest that are worth a kernel for their length
  key_nanoseconds = 0.3,
}

return shapes
