std = "luajit"
max_line_length = 100
max_string_line_length = false
max_comment_line_length = false
self = false

-- StyLua wraps all that it can; what is left is kernels in one string.
files["spec"] = { std = "+busted", max_line_length = false }
files["**/*_spec.lua"] = { std = "+busted" }
