-- The programs that read INI files disagree on where a value ends and on which names are the same.
local dialects = {}

---@class IniDialect
---@field paths string? A regex for its files.
---@field sections string? A regex for headings that only its files have.
---@field signs string What may stand between a key and its value.
---@field indent boolean? A value goes on in lines that are indented further.
---@field backslash boolean? A value goes on after a backslash.
---@field skips_comments boolean? It does so past comments.
---@field quotes boolean? A value goes on until its double quote is closed.
---@field comment string? The characters that start a comment within a line, outside quotes.
---@field key (fun(name: string): string)? The form in which two spellings of a key are equal.
---@field section (fun(name: string): string)? Likewise.
---@field needs_section boolean?
---@field repeated string? A regex for the keys whose entries add up.
---@field own_scope string? A regex for the only sections that mean anything.

---@param name string
---@return string
local function squeezed(name)
  return (name:lower():gsub("%s", ""))
end

local UNITS = "service|socket|timer|mount|automount|swap|path|slice|scope|target|network|netdev|link|nspawn|container"

---@type table<string, IniDialect>
dialects.named = {
  git = {
    paths = [[(?:gitconfig|\.gitmodules|git/config)$]],
    sections = [[^(?:remote|branch|submodule) "]],
    signs = "=",
    backslash = true,
    comment = "#;",
    key = string.lower,
    section = function(name)
      return (name:gsub("^%S+", string.lower):gsub("%s+", " ", 1))
    end,
    needs_section = true,
    repeated = "^(?:directory|path|fetch|push|insteadof|pushinsteadof|helper)$",
  },
  mysql = {
    paths = [[(?:\bmy|/(?:mysql|mariadb|my\.cnf\.d)/.*)\.cnf$]],
    sections = "^(?:mysqld|mariadbd?)$",
    signs = "=",
    comment = "#",
    key = function(name)
      return (name:lower():gsub("-", "_"))
    end,
    section = string.lower,
    needs_section = true,
    repeated = "^(?:(?:replicate|binlog)_(?:wild_)?(?:do|ignore)_|plugin_load_add$)",
  },
  php = {
    paths = [[(?:\bphp[^/]*|/\.user|/etc/php[^/]*/.*)\.ini$]],
    sections = "^PHP$",
    signs = "=",
    quotes = true,
    comment = ";",
    repeated = [[^(?:zend_)?extension$|\[\]$]],
    own_scope = "(?i)^(?:PATH|HOST)=",
  },
  python = {
    paths = [[/fail2ban/|/supervisor(?:/|d\.)|\b(?:ansible\.cfg|setup\.cfg|tox\.ini|pip\.conf)$]],
    signs = "=:",
    indent = true,
    key = string.lower,
    needs_section = true,
  },
  samba = {
    paths = [[\bsmb\.conf$|/samba/.*\.conf$]],
    signs = "=",
    backslash = true,
    key = squeezed,
    section = squeezed,
  },
  systemd = {
    paths = ([[\.(?:%s)(?:\.d/[^/]*\.conf)?$|/systemd/.*\.conf$]]):format(UNITS),
    sections = "^(?:Unit|Service|Install)$",
    signs = "=",
    backslash = true,
    skips_comments = true,
    repeated = "^(?:Environment(?:File)?|Exec(?:Start|Stop)(?:Pre|Post)|After|Before|Wants|Requires|WantedBy|Listen.*"
      .. "|OnCalendar|Read(?:Write|Only)Paths|Address|DNS)$",
  },
  plain = { signs = "=" },
}

--- For a file of no known program. Its lines are judged by their look.
---@type IniDialect
dialects.unknown = { signs = "=:", repeated = [[\[\]$]] }

--- The dialect that the call names, or that the file's path or one of its headings shows.
---@param args table
---@param lines Lines
---@return IniDialect
function dialects.of(args, lines)
  if args.dialect then
    return dialects.named[args.dialect]
  end
  for _, dialect in pairs(dialects.named) do
    if dialect.paths and regex.test(dialect.paths, args.path) then
      return dialect
    end
  end
  -- The call's own section counts, so that the answer is the same once it is in the file.
  local headings = { args.section }
  for _, line in ipairs(lines) do
    headings[#headings + 1] = line:match("^%[(.-)%]")
  end
  for _, dialect in pairs(dialects.named) do
    for _, heading in ipairs(dialect.sections and headings or {}) do
      if regex.test(dialect.sections, heading) then
        return dialect
      end
    end
  end
  return dialects.unknown
end

return dialects
