-- The result of a `uri` task. All of it comes from the request's output, which is what `until` and `failed_when` have
-- while the engine waits for them.

local exchange = require "deploy.http.exchange"
local variables = require "ansible.variables"

local NO_ANSWER = -1

---@param ran table
---@return integer
local function status_of(ran)
  return ran.exit_code == 0 and exchange.head(ran) or NO_ANSWER
end

---@param ran table
---@return table<string, string>
local function headers_of(ran)
  return ran.exit_code == 0 and select(2, exchange.head(ran)) or {}
end

---@param ran table
---@return string
local function outcome_of(ran)
  local status = status_of(ran)
  if status == NO_ANSWER then
    return "Request failed: " .. ran.stderr:match("^(.-)%s*$")
  elseif status < 300 then
    return ("OK (%s bytes)"):format(headers_of(ran)["content-length"] or "unknown")
  end
  return ("HTTP Error %d: %s"):format(status, ran.stderr:match(".*HTTP/[%d.]+ " .. status .. " ([^\r\n]*)") or "")
end

--- The whole address that a `Location` names.
---@param location string
---@param base string
---@return string
local function resolved(location, base)
  local scheme, server, path = base:match("^(%a+:)(//[^/?#]*)([^?#]*)")
  if location:find("^%a[%w+.-]*:") then
    return location
  elseif location:find("^//") then
    return scheme .. location
  elseif location:find("^[?#]") then
    return scheme .. server .. path .. location
  end
  local own, rest = location:match("^([^?#]*)(.*)$")
  local whole, count = own:find("^/") and own or (path:match("^.*/") or "/") .. own, 1
  whole = whole:gsub("/%.%.?$", "%0/")
  while count > 0 do
    whole, count = whole:gsub("/%./", "/", 1)
    if count == 0 then
      whole, count = whole:gsub(whole:find("^/%.%./") and "/%.%./" or "/[^/]*/%.%./", "/", 1)
    end
  end
  return scheme .. server .. whole .. rest
end

--- Each header under its name with underscores, and the cookies.
---@param ran table
---@param url string|Secret
---@return table
local function header_fields(ran, url)
  local fields, headers, cookies, texts = {}, headers_of(ran), {}, {}
  for name, value in pairs(headers) do
    fields[name:gsub("-", "_")] = value:gsub("\n", ", ")
  end
  fields.location = fields.location and resolved(fields.location, secret.reveal(url))
  for name, value in ("\n" .. (headers["set-cookie"] or "")):gmatch("\n([^=;\n]+)=([^;\n]*)") do
    cookies[name] = value
  end
  for name, value in pairs(cookies) do
    texts[#texts + 1] = name .. "=" .. value
  end
  if status_of(ran) ~= NO_ANSWER and status_of(ran) < 300 then
    fields.cookies, fields.cookies_string = cookies, table.concat(texts, "; ")
  end
  return fields
end

---@param ran table The result of `http.request`.
---@param args table
---@param task AnsibleTask
---@return table fields
return function(ran, args, task)
  local fields = { changed = false }
  function fields.other_fields()
    return header_fields(ran, args.url)
  end
  function fields.status()
    return status_of(ran)
  end
  function fields.failed()
    local status = status_of(ran)
    for _, code in ipairs(args.status_code) do
      if tonumber(code) == status then
        return false
      end
    end
    return true
  end
  function fields.msg()
    local wrong = ("Status code was %d and not [%s]: "):format(status_of(ran), table.concat(args.status_code, ", "))
    return (fields.failed() and wrong or "") .. outcome_of(ran)
  end
  function fields.url()
    return exchange.redirected_to(ran) or args.url
  end
  function fields.redirected()
    return exchange.redirected_to(ran) ~= nil
  end
  function fields.content()
    return args.return_content and ran.stdout or nil
  end
  function fields.json()
    local is_json =
      regex.test([[(?i)(^|,)\s*[\w.-]+/([\w.+-]+\+)?json\s*(;|,|$)]], headers_of(ran)["content-type"] or "")
    local is_valid = is_json and exchange.json(ran) ~= nil
    return is_valid and variables.compute(task.frame, "text | from_json", { text = ran.stdout }) or nil
  end
  return fields
end
