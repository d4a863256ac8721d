-- Keeps a request's headers and credentials from the server that it is redirected to. curl and wget would hand
-- them on, so they follow no redirect while they have any.
local redirects = {}

local FUNCTIONS = [=[
origin() {
  printf '%s\n' "$1" | LC_ALL=C tr A-Z a-z |
    LC_ALL=C sed 's|^\([a-z]*://[^/?#]*\).*|\1|; s|//.*@|//|; s|^\(http://.*\):80$|\1|; s|^\(https://.*\):443$|\1|'
}
after_host() {
  rest=${1#*://}
  rest=${rest#"${rest%%[/?#]*}"}
}
read_head() {
  status= location=
  while read -r name value; do
    case $name in
      HTTP/*) status=${value%%[!0-9]*} location= ;;
      [Ll][Oo][Cc][Aa][Tt][Ii][Oo][Nn]:*) location=${location:-${name#*:}$value} ;;
    esac
  done <"$work/head"
  location=$(printf '%s\n' "$location" | LC_ALL=C sed 's/[[:space:]]*$//; s/#.*//; s/ /%20/g; s/"/%22/g; s/\\/%5C/g')
}
download() {
  after_host "$url"
  root=${url%"$rest"} has_body=yes hops=0
  while [ $((hops += 1)) -le 50 ]; do
    rm -f "$got" && : >"$work/head" || return
    request "$@" 2>"$work/error"
    code=$?
    read_head
    case $status/$location in
      30[78]/?*) ;;
      3??/?*) has_body= ;;
      *) sed '/^  /d' "$work/error" >&2; return "$code" ;;
    esac
    page=${rest%%[?#]*}
    case $location in
      //*) url=${root%%//*}$location ;;
      /*) url=$root$location ;;
      \?*) url=$root$page$location ;;
      *) case ${location%%[/?]*} in *:) url=$location ;; *) url=$root${page%/*}/$location ;; esac ;;
    esac
    next=$(origin "$url")
    if [ "$next" != "$(origin "$root")" ]; then
      case $next in http://* | https://* | ftp://* | ftps://*) ;; *)
        echo "it redirects to an address that is neither HTTP nor FTP" >&2; return 1 ;;
      esac
      run_tool "$@" && return
      echo "it redirects to $next, which gets no headers or credentials;" \
        "if that needs them, name it in \`@ARGUMENT@\`" >&2
      return 1
    fi
    after_host "$url"
    url=$root$rest
  done
  echo "it redirects more than 50 times" >&2
  return 1
}
]=]

--- Shell text that defines `download`, for `$url`. It needs `request`, which asks for `$url` once with all that is
--- private and leaves the answer's head in `$work/head`, and `run_tool`, which has nothing private.
---@param argument string The name under which the user gave the address.
---@return string
function redirects.functions(argument)
  return (FUNCTIONS:gsub("@ARGUMENT@", argument))
end

-- The options that carry headers or credentials, and those that carry a body. Each takes a value. A long one may be
-- cut short, and a short one may follow others in one word.
local OPTIONS = {
  curl = {
    flags = "[#0-46BGIJLNORSZafgijklnpqsv]*",
    private = "H u b e K --header --user --cookie --referer --config --oauth2-bearer --aws-sigv4 --netrc-file",
    body = "d F --data --data-ascii --data-binary --data-raw --data-urlencode --form --form-string --json",
  },
  wget = {
    flags = "[46ENSbcdkqvx]*",
    private = "e --execute --config --header --referer --user --password --http-user --http-password --http-passwd",
    body = "--post-data --post-file --body-data --body-file",
  },
}

-- Options in their own right, which only look like one of those cut short.
local OTHERS = { ["--head"] = true, ["--netrc"] = true }

-- These set nothing private after all: a file of cookies, which are bound to their hosts, or another setting.
local PUBLIC = {
  b = "^[^=]*$",
  ["--cookie"] = "^[^=]*$",
  e = [[(?i)^\s*(?:\w+_?proxy|proxy|use_?proxy|robots|check_?cert|ca_?|\w*timeout|tries|dot)[\w-]*\s*=]],
}
PUBLIC["--execute"] = PUBLIC.e

---@param word string
---@param options table
---@return "private"|"body"|nil kind
---@return string? name
---@return string? value If the word holds it.
local function option(word, options)
  local long, equals, value = word:match("^(%-%-[^=]+)(=?)(.*)$")
  for _, kind in ipairs { "private", "body" } do
    for name in options[kind]:gmatch("%S+") do
      local attached = #name == 1 and word:match("^%-" .. options.flags .. name .. "(.*)$")
      if attached then
        return kind, name, attached ~= "" and attached or nil
      elseif long and #long > 4 and not OTHERS[long] and name:sub(1, #long) == long then
        return kind, name, equals ~= "" and value or nil
      end
    end
  end
end

--- The user's further words for a tool, by who may get what they set.
---@param words (string|number)[]
---@param tool "curl"|"wget"
---@return { public: string[], private: string[], body: string[] }
function redirects.sort_words(words, tool)
  local sorted, index = { public = {}, private = {}, body = {} }, 1
  while words[index] do
    local kind, name, value = option(tostring(words[index]), OPTIONS[tool])
    local last = kind and not value and math.min(index + 1, #words) or index
    local is_public = not kind or PUBLIC[name] and regex.test(PUBLIC[name], value or tostring(words[last]))
    local list = sorted[is_public and "public" or kind]
    table.move(words, index, last, #list + 1, list)
    index = last + 1
  end
  return sorted
end

return redirects
