# The lock, held by a shell that does nothing else and so ends with its connection. Further
# connections of the same run share it, each with a claim named lock.PID.

_lock_file=

_release() { [ -z "$_lock_file" ] || rm -f "$_lock_file"; }

_is_own_run() { [ "${_claim_words%% *}" = "$_run_id" ]; }

_report_holder() {
	printf %s "${_claim_words#* }"
	_mark held
	return $_CONFLICT
}

# Another run may live on in a connection that shared its lock.
_check_sharers() {
	for _file in "$_state"/lock.*; do
		[ -L "$_file" ] || continue
		if _parse_claim "$(readlink "$_file")" && _claimant_lives; then
			_is_own_run || _report_holder || return
		else
			rm -f "$_file"
		fi
	done
}

_share_lock() {
	_lock_file=$_state/lock.$$
	ln -sfn "$_me $1" "$_lock_file" && [ "$(readlink "$_state/lock")" = "$_holder" ] && return
	_release
	_lock_file=
	return 1
}

# _lock WHO
_lock() {
	trap _release EXIT
	trap exit HUP PIPE TERM
	_use_folder ''
	_make_state || return 1
	for _attempt in 1 2 3; do
		_claim "$_state/lock" "$_run_id $1"
		case $? in
		0)
			_lock_file=$_state/lock
			_check_sharers
			return
			;;
		"$_HELD")
			_is_own_run || _report_holder || return
			! _share_lock "$_run_id $1" || return 0
			;;
		"$_DAMAGED")
			_mark damaged
			_refuse "$_state/lock is damaged, or from a newer deploy; if no run is under way, remove it"
			return
			;;
		esac
	done
	_refuse "cannot write to $_state"
}
