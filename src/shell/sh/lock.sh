# The lock, held by a shell that only notes heartbeats and so ends with its connection. Further
# connections of the same run share it, each with a claim named lock.PID.

_REVOKED_KEPT=50
_lock_file= _is_done=

# The heartbeat of a run that may come back stays, for the next run to find.
_release() {
	set --
	[ "$(readlink "$_lock_file")" != "$_me $_run_id $_who" ] || set -- "$_lock_file"
	if [ "$_is_done" ] || _is_revoked "$_run_id"; then set -- "$_state/heartbeat.$$" "$@"; fi
	[ $# = 0 ] || rm -f "$@"
} 2>/dev/null

# It is written in place, which needs no room on the disk and is never empty.
_renew() {
	! _is_revoked "$_run_id" || exit
	_find_uptime
	echo "$_me $_run_id $_uptime" 1<>"$_state/heartbeat.$$"
} 2>/dev/null

_is_own_run() { [ "${_claim_words%% *}" = "$_run_id" ]; }

# _describe_holder TAG: of the claim that was last parsed.
_describe_holder() {
	printf %s "$_claim_words"
	_mark "$1 $(_silence_of "${_claim_words%% *}")"
}

_list_processes() {
	[ -z "$_proc" ] || cat /proc/[0-9]*/stat 2>/dev/null
	_mark processes
}

_check_not_revoked() {
	_is_revoked "$_run_id" || return 0
	_taker=$(readlink "$_state/revoked/$_run_id")
	printf %s "${_taker#1 }"
	_mark revoked
	return $_CONFLICT
}

# _revoke RUN WHO: that run never gets this lock again, and its guarded block is reverted.
_revoke() (
	case $1 in '' | *[!A-Za-z0-9_-]*) exit 0 ;; esac
	for guard in "$_state"/guards/*; do
		if [ -L "$guard/run" ] && _parse_claim "$(readlink "$guard/run")" && [ "$_claim_words" = "$1" ]; then
			ln -sn reverted "$guard/verdict" 2>/dev/null
		fi
	done
	_make_state revoked && ln -sfn "1 $2" "$_state/revoked/$1" && cd "$_state/revoked" || exit
	# shellcheck disable=SC2012 # The names are ids of runs.
	ls -t 2>/dev/null | tail -n +$((_REVOKED_KEPT + 1)) | while read -r old; do rm -f "./$old"; done
)

# KILL, since the exit trap of an older deploy would remove the lock whoever had it by then.
_end_claimant() {
	_find_birth "$_claim_pid" && [ "$_birth" = "$_claim_birth" ] && kill -KILL "$_claim_pid" 2>/dev/null
	_naps=0
	while _claimant_lives; do
		[ "$_proc" ] && [ $_naps -lt 50 ] || return 1
		_naps=$((_naps + 1))
		_nap
	done
}

# Ends the hold of the run whose claim was last parsed, if it is silent. The commands that it has running go on.
_take_over() {
	set -- "${_claim_words%% *}" "$_claim_words"
	if _is_silent "$1" && { _is_revoked "$1" || _revoke "$1" "$_who"; } && _each_claim_of "$1" _end_claimant; then
		printf %s "$2"
		_mark "evicted $_silence"
		_list_processes
	else
		_claim_words=$2
		_describe_holder held
		return $_CONFLICT
	fi
}

# _check_sharers COMMAND: calls it for another run that lives on in a connection that shared its lock.
_check_sharers() {
	for _file in "$_state"/lock.*; do
		[ -L "$_file" ] || continue
		if _parse_claim "$(readlink "$_file")" && _claimant_lives; then
			! _is_own_run || continue
			"$1" || return
		fi
		rm -f "$_file"
	done
}

# A run whose connection broke would take the lock again, and go on from what it read before this one came.
_revoke_departed() {
	for _file in "$_state"/heartbeat.*; do
		[ -f "$_file" ] || continue
		if read -r _line <"$_file" && _parse_claim "$_line"; then
			if _is_own_run; then
				! _claimant_lives || continue
			else
				_revoke "${_claim_words%% *}" "$_who" || return
				# It lives if someone has removed its lock by hand.
				! _claimant_lives || _end_claimant
			fi
		fi
		rm -f "$_file"
	done 2>/dev/null
}

_share_lock() {
	_lock_file=$_state/lock.$$
	ln -sfn "$_me $_run_id $_who" "$_lock_file" && [ "$(readlink "$_state/lock")" = "$_holder" ] && return
	rm -f "$_lock_file"
	return 1
}

_begin_lease() {
	_check_not_revoked || return
	_revoke_departed || _refuse "cannot write to $_state" || return
	_renew
	_find_birth $$
	_mark "locked $$:$_birth"
}

# _lock WHO
_lock() {
	_who=$1
	trap _release EXIT
	trap exit HUP PIPE TERM
	_use_folder ''
	_find_sync
	_make_state || return 1
	for _attempt in 1 2 3 4; do
		_check_not_revoked || return
		_claim "$_state/lock" "$_run_id $_who"
		case $? in
		0)
			_lock_file=$_state/lock
			# A holder that died, as in a power cut, may have left the draft of a record.
			[ -z "$_holder" ] || rm -f "$_state"/*/.new[0-9]*
			_check_sharers _take_over && _begin_lease
			return
			;;
		"$_HELD")
			if ! _is_own_run; then
				_take_over || return
			elif _share_lock; then
				_begin_lease
				return
			fi
			;;
		"$_DAMAGED")
			_mark damaged
			_refuse "$_state/lock is damaged, or from a newer deploy; if no run is under way, clear it with \`deploy unlock\`"
			return
			;;
		esac
	done
	_refuse "cannot write to $_state"
}
