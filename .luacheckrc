std = "luajit"
max_line_length = 100
max_string_line_length = false
max_comment_line_length = false
self = false

files["spec"] = { std = "+busted" }
files["**/*_spec.lua"] = { std = "+busted" }
