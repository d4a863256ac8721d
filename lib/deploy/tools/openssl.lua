-- How openssl is called, on a host and on the controller. Each call brings its own settings, since those of the
-- system add extensions and differ between systems.
local openssl = {}

--- Shell functions.
--- `make_request KEY SUBJECT EXTENSIONS` prints a signing request.
--- `verify FILE SIGNER [OPTION]` checks a certificate against the PEM text of the one that signed it.
--- `sign SUBJECT EXTENSIONS DAYS OPTION...` turns `request` into `signed`, in the current folder. Only the public key
--- is taken from the request. The certificate starts an hour ago, for clocks that are behind.
openssl.FUNCTIONS = [[
make_request() {
  printf '[req]\ndistinguished_name = name\nstring_mask = utf8only\n%s\n[name]\n[wanted]\n%s\n' \
    "${3:+req_extensions = wanted}" "$3" |
    openssl req -new -config /dev/stdin -key "$1" -passin pass: -utf8 -subj "$2"
}
verify() {
  printf '%s\n' "$2" | openssl verify -trusted /dev/stdin -partial_chain -check_ss_sig ${3-} "$1"
}
sign() {
  printf '%s\n' '[ca]' 'default_ca = own' '[own]' 'database = index' 'serial = serial' 'new_certs_dir = .' \
    'default_md = sha256' 'string_mask = utf8only' 'policy = kept' 'x509_extensions = wanted' \
    '[kept]' 'organizationName = optional' 'commonName = supplied' '[wanted]' "$2" >settings && : >index || return
  subject=$1 days=$3 start=$(($(date +%s) - 3600))
  start=$(date -u -d "@$start" +%y%m%d%H%M%SZ 2>/dev/null || date -u -r "$start" +%y%m%d%H%M%SZ) || return
  shift 3
  openssl ca -batch -config settings -rand_serial -notext -passin pass: -utf8 -subj "$subject" -startdate "$start" \
    -days "$days" -in request -out signed "$@" 2>log && [ -s signed ] || { cat log >&2; return 1; }
}
]]

return openssl
