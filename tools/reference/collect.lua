-- Sorts what the files document into topics: one for each file of api/ and each public module,
-- with the types that its functions mention.

local RECEIVERS = { kalua = "ka", ["kalua.Array"] = "a", ["kalua.Kernel"] = "k" }

---@param path string
---@return string? module for a file that users require
local function public_module(path)
  local name = path:match("^kalua/(%w+)%.lua$") or path:match("^kalua/(%w+)/init%.lua$")
  return name and name ~= "init" and "kalua." .. name or nil
end

---@param items kalua.DocItem[]
---@param first integer
---@return string
local function name_list(items, first)
  local names = {}
  for i = first, #items do
    names[#names + 1] = items[i].name
  end
  return table.concat(names, ", ")
end

---Gives a member its `title`, such as `a:sort`, and its `call`, such as `a:sort(options?)`.
---@param member kalua.DocEntry
local function name_member(member)
  local original = member.same_as or member
  local method = member.method or member.owner == "kalua.Array" and original.parameters ~= nil
  local receiver = RECEIVERS[member.owner] or member.owner:match("[^.]*$"):lower()
  local arguments = #original.params > 0
    and name_list(original.params, method and not original.method and 2 or 1)
  member.title = receiver .. (method and ":" or ".") .. member.name
  member.call = member.title
    .. (original.parameters and ("(%s)"):format(arguments or original.parameters) or "")
end

---Every class and alias by name. A class that several files declare has the fields of all.
---@param files kalua.DocFile[]
---@return table<string, kalua.DocEntry>
local function gather_types(files)
  local types = {}
  for _, file in ipairs(files) do
    for _, entry in ipairs(file.types) do
      local known = types[entry.name] or entry
      if known ~= entry then
        table.move(entry.fields, 1, #entry.fields, #known.fields + 1, known.fields)
        if known.text == "" then known.text = entry.text end
        known.comment = known.comment .. "\n" .. entry.comment
      end
      types[entry.name], known.title, known.call = known, known.name, known.name
    end
  end
  return types
end

---@class (private) kalua.DocCollector
---@field types table<string, kalua.DocEntry>
---@field strays table<string, kalua.DocEntry[]> members that private files give to a class
---@field placed table<string, boolean>
local Collector = {}
Collector.__index = Collector

---@param topic kalua.DocTopic
---@param member kalua.DocEntry
function Collector:add_member(topic, member)
  name_member(member)
  if member.same_as then
    member.same_as.also = member.same_as.also or {}
    table.insert(member.same_as.also, member)
    member.same_as = nil
  else
    table.insert(topic.entries, member)
  end
end

---@param topic kalua.DocTopic
---@param name string
function Collector:add_type(topic, name)
  if self.placed[name] or not self.types[name] then return end
  self.placed[name] = true
  if name == topic.module then return end
  table.insert(topic.entries, self.types[name])
  for _, member in ipairs(self.strays[name] or {}) do
    self:add_member(topic, member)
  end
end

---Adds the types that the topic's entries mention, and those that they mention in turn.
---@param topic kalua.DocTopic
function Collector:add_mentioned_types(topic)
  for _, entry in ipairs(topic.entries) do
    for name in entry.comment:gmatch("kalua%.[%w_.]*[%w_]") do
      self:add_type(topic, name)
    end
  end
end

---@param file kalua.DocFile
---@return kalua.DocTopic
function Collector:topic_of(file)
  local module = public_module(file.path)
  local name = module or file.path:match("([%w_]+)%.lua$")
  local topic = { name = name, title = file.title, module = module, entries = {} }
  for _, member in ipairs(file.members) do
    if member.owner == file.path then member.owner = module or "" end
    if member.owner ~= "" then self:add_member(topic, member) end
  end
  for _, entry in ipairs(file.types) do
    if entry.name ~= "kalua.Array" and not entry.comment:find("(private)", 1, true) then
      self:add_type(topic, entry.name)
    end
  end
  return topic
end

---@param files kalua.DocFile[] sorted by path
---@return kalua.DocTopic[]
return function(files)
  local collector = { types = gather_types(files), strays = {}, placed = { kalua = true } }
  setmetatable(collector, Collector)
  local public, topics = {}, {}
  for _, file in ipairs(files) do
    local is_public = public_module(file.path) or file.path:match("^kalua/api/")
    public[#public + 1] = is_public and file or nil
    for _, member in ipairs(file.members) do
      member.source = "@" .. file.path
      collector.strays[member.owner] = collector.strays[member.owner] or {}
      if not is_public then table.insert(collector.strays[member.owner], member) end
    end
  end
  for i, file in ipairs(public) do
    topics[i] = collector:topic_of(file)
  end
  for _, topic in ipairs(topics) do
    collector:add_mentioned_types(topic)
  end
  return topics
end
