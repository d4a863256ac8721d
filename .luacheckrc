std = "lua54"
max_line_length = 120
exclude_files = { "target" }

-- The script API is whatever types/ declares, and a module for each folder of operations.
read_globals = {}
local listing = io.popen([[
  sed -nE 's/^(function )?([A-Za-z_][A-Za-z_0-9]*)( =|\().*/\2/p' types/*.lua 2>/dev/null
  find . -path ./target -prune -o -path '*/operations/*' -print | sed -E 's|.*/operations/([^/.]*).*|\1|'
]])
for name in listing:lines() do
  read_globals[name] = { other_fields = true }
end
listing:close()

-- Declarations define globals and have no bodies.
files["types"] = { ignore = { "1", "21", "24", "631" } }
-- Cases hold shell text and scripts, whose lines cannot always be broken.
files["tests"] = { max_line_length = false }
