-- What the head of a server's answer says about the body that a download got.

--- Shell text that defines `check_status` and `decode`, for `$got` from `$url` with its head in `$work/head`.
--- `decode` needs `magic`, and gives 2 if the body is the file as it is.
return [=[
last_head() {
  LC_ALL=C tr -d '\r' <"$work/head" | LC_ALL=C tr A-Z a-z | {
    found=
    while read -r name value; do
      case $name in http/*) found= ;; esac
      case $name in $1) found=$value ;; esac
    done
    printf '%s\n' "$found"
  }
}
# curl takes the body of a redirect that leads nowhere for the file.
check_status() {
  case $(last_head 'http/*') in 3??*) echo "the server answers with a redirect that leads nowhere" >&2; return 1 ;; esac
}
# Servers also give the header to a file that is meant to stay compressed.
is_packed_file() {
  [ -z "$member" ] || return 1
  for name in "${url%%[?#]*}" "$path" "$(last_head content-type:)"; do
    case ${name%%;*} in *.gz | *.tgz | *.svgz | *.apk | *.zst | *.br | */gzip | */x-gzip | */zstd) return 0 ;; esac
  done
  return 1
}
decode() {
  coding=$(last_head content-encoding:)
  case $coding/$(magic "$got") in
    *gzip*/1f8b*) gzip -dc <"$got" >"$work/decoded" || return 1 ;;
    zstd/28b52ffd) zstd -qdc <"$got" >"$work/decoded" || { is_packed_file && return 2; return 1; } ;;
    br/* | deflate/*)
      ! is_packed_file || return 2
      echo "it is sent compressed with $coding; set extra_curl_args = \"--compressed\"" >&2
      return 1 ;;
    *) return 2 ;;
  esac
  if [ -z "$sums" ] && is_packed_file; then
    case $(magic "$work/decoded") in 1f8b* | 28b52ffd) ;; *) return 2 ;; esac
  fi
  mv -f "$work/decoded" "$got"
}
]=]
