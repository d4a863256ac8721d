-- From the `content` of `nftables.table` to input for nft that replaces this table and touches no other.
local text = {}

local TOKEN = [["[^"]*"|#[^\n]*|[{}]|\btable\b|\bflush\s+ruleset\b]]
local PREAMBLE = [[((?:\s|#[^\n]*\n|define\s+\w+\s*=\s*(?:\{[^}]*\}|[^\n{]*\n))*)]]
local WHOLE_TABLE = [[(?s)\A]] .. PREAMBLE .. [[table[ \t]+(?:(\w+)[ \t]+)?([\w.-]+)[ \t]*\{(.*)\}(?:\s|#[^\n]*\n)*\z]]

local HEAD = "# Written by deploy. The first two lines make it replace the table, whether that exists or not.\n"
  .. "table %s\ndelete table %s\ntable %s {\n"

--- What is between the table's braces, on the lines that it had.
---@param args table
---@return string
local function body_of(args)
  local given = fs.content(args.content):text()
  if type(given) ~= "string" then
    return refuse("`content` cannot hold a secret, since a plan shows the rules")
  end
  local content = given:gsub("^\xEF\xBB\xBF", ""):gsub("\r\n", "\n"):gsub("[^\n]$", "%0\n")
  if not utf8.len(content) or content:find("\0", 1, true) then
    refuse("`content` is not text in UTF-8")
  end
  local whole = regex.match(WHOLE_TABLE, content)
  if whole and ((whole[2] or "ip") ~= args.family or whole[3] ~= args.table) then
    local names = ("%s %s, and the call is for %s %s"):format(whole[2] or "ip", whole[3], args.family, args.table)
    refuse("`content` defines the table " .. names)
  end
  return whole and (whole[1] .. whole[4]):gsub("[^\n]$", "%0\n") or content
end

---@param args table
---@return string
function text.of(args)
  local body, depth = body_of(args), 0
  for _, token in ipairs(regex.find_all(TOKEN, body)) do
    depth = depth + (({ ["{"] = 1, ["}"] = -1 })[token[0]] or 0)
    if depth < 0 or depth == 0 and token[0]:find("^%a") then
      refuse("`content` reaches outside its table; give only the chains and sets of one, without `flush ruleset`")
    end
  end
  if depth > 0 then
    refuse("`content` has a { that is not closed")
  end
  local name = args.family .. " " .. args.table
  return HEAD:format(name, name, name) .. body .. "}\n"
end

--- nft's first complaint, with its place in `content`.
---@param said string
---@return string
function text.complaint(said)
  local _, skipped = HEAD:gsub("\n", "")
  local number, why, line = said:match("/dev/stdin:(%d+):[%d-]+: Error: ([^\n]*)\n%s*([^\n]*)")
  if not number or tonumber(number) <= skipped then
    return "nft refuses the table: " .. (why or said:match("^%s*(.-)%s*$"))
  end
  return ("nft refuses line %d of `content`, `%s`: %s"):format(tonumber(number) - skipped, line, why)
end

return text
