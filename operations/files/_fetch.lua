-- The command behind `files.download`. The file is made whole beside its target, checked, and renamed in.
local checksums = require "operations.files._checksums"
local paths = require "deploy.files.paths"
local placing = require "deploy.files.placing"
local settings = require "deploy.http.settings"
local transfer = require "deploy.http.transfer"

local fetch = {}

local SCRIPT = [[
path=$1 has_temp=$2 member=$3 sums=$4 owner=$5 mode=$6 ages=$7 archive_sums=$8
shift 8
[ "$has_temp" ] || work=$stage
trap 'rm -rf "$stage" "$work"' EXIT
trap 'exit 1' HUP INT PIPE TERM
got=$work/got new=$stage/new
has_sums() {
  for sum in $2; do
    found=$("${sum%:*}sum" <"$1") || return
    [ "${found%% *}" = "${sum#*:}" ] ||
      { echo "wrong checksum: its ${sum%:*} is ${found%% *}, not ${sum#*:}" >&2; return 1; }
  done
}
take() {
  check_status || return
  # A checksum says which form is meant.
  if [ -z "$is_decoded" ] && [ "$(last_head content-encoding:)" ] &&
    ! { [ "$sums$archive_sums" ] && has_sums "$got" "${archive_sums:-$sums}" 2>/dev/null; }; then
    decode || [ $? = 2 ] || return
  fi
  has_sums "$got" "$archive_sums" || return
  if [ -z "$member" ]; then
    # Only a file that is made in the folder gets the folder's group and default ACL.
    if [ "$has_temp" ]; then cat "$got" >"$new"; else mv -f "$got" "$new"; fi
  elif is_zip "$got"; then
    unzip -p "$got" "$member" >"$new"
  else
    untar "$got" -xO "$member" >"$new" 2>/dev/null || untar "$got" -xO "./$member" >"$new"
  fi || return
  [ -z "$member" ] || [ -s "$new" ] || { echo "the archive has no file $member with anything in it" >&2; return 1; }
  has_sums "$new" "$sums"
}
printf '%s\n' "$DEPLOY_URLS" | (
  while IFS= read -r url; do
    { : >"$work/head" && download "$@" && take; } </dev/null && exit
  done
  exit 1
) || exit
if [ -f "$path" ] && [ "$(sha256sum <"$new")" = "$(sha256sum <"$path")" ]; then
  [ -z "$ages" ] || touch "$path"
  exit
fi
touch "$new" && put_file "$new" "$path" "$owner" "$mode" && echo changed]]

--- Tells one source from another, and gives neither away.
---@param args table
---@return string
function fetch.source_digest(args)
  local source = transfer.urls(args) .. "\n" .. (args.extract or "")
  -- Wherever a password may be, the digest is slow, so that guesses are too.
  if secret.is(args.src) or source:find("[@?]") then
    local salt = base64.encode(hash.sha256(args.dest):sub(1, 15))
    source = secret.reveal(hash.scram(source, "SCRAM-SHA-256$4096:" .. salt .. "$"))
  end
  return hash.sha256(source)
end

--- Refuses what could not be passed on as it is.
---@param args table
function fetch.check(args)
  transfer.urls(args)
  settings.check_headers(args.headers)
  for _, word in ipairs(args.extra_curl_args or {}) do
    if tostring(word):find("^%-%-location%-") then
      refuse("`--location-trusted` hands credentials to any server; name the one that needs them in `src`")
    end
  end
  if args.proxy and secret.reveal(args.proxy):find("%c") then
    refuse("`proxy` must be an address on one line")
  elseif
    args.extract and (args.extract:find("^%-") or args.extract:find("[*?[]") or not args.extract:find("[^/]$"))
  then
    refuse("`extract` is the path of one file in the archive, with no pattern in it")
  end
end

--- It prints `changed` if the file got other content.
---@param args table
---@param tool string|false From `facts.files.downloader`.
---@param file table Its `path`, `mode`, and the `uid` and `gid` that it must be given.
---@return Command
function fetch.command(args, tool, file)
  local command = transfer.command(args, transfer.need_tool(tool), placing.FUNCTIONS .. SCRIPT, {
    file.path,
    args.temp_dir and "yes" or "",
    args.extract or "",
    checksums.words(args.sums),
    paths.chown_word(file),
    ("%o"):format(file.mode),
    args.cache_time and "yes" or "",
    checksums.words(args.archive_sums),
  })
  command.label = ("download %s with %s"):format(args.dest, tool == "curl" and tool or "wget")
  command.writes, command.undo = { file.path }, true
  command.work = { stage = file.path:match("^.*/"), work = args.temp_dir }
  return command
end

return fetch
