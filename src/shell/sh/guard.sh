# A guarded block, as the run sees it. $_guard is its folder; docs/host-state.md says what is in it.

_find_guard() { _guard=$_state/guards/$1; }

# No later run asks about these: they were confirmed, or never armed.
_clear_old_guards() {
	for _old in "$_state"/guards/*; do
		if [ "${_old%.old}" != "$_old" ] || [ "$(readlink "$_old/verdict")" = confirmed ] ||
			{ ! _was_armed "$_old" && _parse_claim "$(readlink "$_old/run")" && ! _claimant_lives; }; then
			rm -rf "$_old"
		fi
	done 2>/dev/null
}

_start_watchdog() {
	_find_scope || return
	(
		exec >/dev/null 2>&1
		export _guard
		_apart "$1"
	) &
	_naps=0
	until [ -L "$_guard/watchdog" ]; do
		_naps=$((_naps + 1))
		[ $_naps -lt 300 ] || _refuse "the watchdog did not start in $_guard" || return
		_nap
	done
}

# _keep_revert SETUP TEXT INPUT LIMIT: for a later run, if the watchdog is killed.
_keep_revert() {
	printf %s "$1" >"$_guard/revert.setup" && printf %s "$4" >"$_guard/revert.limit" && printf %s "$2" >"$_guard/revert"
}

# _arm NAME WATCHDOG [SETUP TEXT INPUT LIMIT]
_arm() {
	_find_guard "$1"
	_clear_old_guards
	_make_state "guards/$1" && ln -sn "$_me $_run_id" "$_guard/run" || return 1
	(
		umask 077
		shift 2
		{ [ $# = 0 ] || _keep_revert "$@"; } && _record_services && echo >"$_guard/alive" && _flush "$_guard"/*
	) || return
	_start_watchdog "$2" || return
	_mark "run $_me $_run_id"
	_mark "watchdog $(readlink "$_guard/watchdog")"
}

# _list_guard NAME RUN WATCHDOG GUEST: tells the state folder of a guest's guard, so that the next run waits for it too.
_list_guard() {
	_find_guard "$1"
	_clear_old_guards
	_make_state "guards/$1" && _store "$_guard/guest" "$4" || return
	ln -sn "$2" "$_guard/run" && ln -sn "$3" "$_guard/watchdog" && _flush "$_guard"
}

# Copies that could not be put back are kept.
_forget_guard() {
	_find_guard "$1"
	if [ -e "$_guard/unrestored" ]; then echo >"$_guard/told"; else rm -rf "$_guard"; fi
}

_beat() { umask 077 && echo "$_n" >"$_guard/beat"; }

_still_guarded() {
	_find_guard "$1"
	[ ! -L "$_guard/verdict" ] || _refuse "the host lost contact for too long, and has reverted the guarded block"
}

_snapshot_firewall() (
	_find_guard "$1"
	_record_firewall
)

# _snapshot NAME NUMBER DEPTH PATH PATH_NAME: DEPTH is `deep` if a folder's content is at stake.
_snapshot() (
	_still_guarded "$1" || exit
	saved=$_guard/$2 path=$4 how=absent was_uid='' was_gid='' was_mode=''
	[ "$_uid" = 0 ] || [ -w "${path%/*}/" ] ||
		_refuse "guarded could not restore $path as this user; call it inside with({ _sudo = true }, ...)" || exit
	if _exists "$path"; then
		_look_before "$path" || exit 1
		if [ "$3" != deep ] && [ -d "$path" ] && [ ! -L "$path" ]; then
			how=attributes
		else
			how=copy
			_copy_whole "$path" "$saved.old" || _refuse "guarded cannot keep a copy of $path in $_guard" || exit
			[ ! -d "$saved.old" ] || _flush_trees "$saved.old" || exit
		fi
	fi
	printf '%s\n' "$path" >"$saved.path" && _flush "$saved.path" "$saved.old" &&
		_store "$saved.how" "$how $3 $5 $was_uid $was_gid $was_mode"
)

# _keep_command_revert NAME NUMBER LABEL TEXT
_keep_command_revert() { _still_guarded "$1" && _store "$_guard/$2.revert" "$3$_newline$4"; }

# Whoever makes the verdict first decides: a new login, or the watchdog.
_confirm() {
	_find_guard "$1"
	[ -d "$_guard" ] || _refuse "this login does not see $_guard; is it the same host?" || return
	# This login may have come in just before its server died.
	_server=$(_dead_ssh_server)
	[ -z "$_server" ] || _refuse "$_server has died" || return
	ln -sn confirmed "$_guard/verdict" 2>/dev/null || [ "$(readlink "$_guard/verdict")" = confirmed ] ||
		return "$_CONFLICT"
	_flush "$_guard"
	_mark confirmed
	# Renamed first, so that the watchdog finds either the verdict or no folder.
	mv "$_guard" "$_guard.old" && rm -rf "$_guard.old"
}

_await_result() {
	_parse_claim "$(readlink "$_guard/watchdog")" || return
	while [ ! -L "$_guard/result" ] && _claimant_lives; do _nap; done
	[ -L "$_guard/result" ]
}

_await_revert() {
	ln -sn reverted "$_guard/verdict" 2>/dev/null
	_await_result || { rm -f "$_guard/watchdog" && _start_watchdog "$1" && _await_result; } ||
		_refuse "its watchdog is gone; the old files are in $_guard"
}

_print_outcome() {
	[ ! -f "$_guard/output" ] || tail -c 2000 "$_guard/output" >&2
	[ ! -f "$_guard/report" ] || cat "$_guard/report"
	_mark "result $(readlink "$_guard/result")"
	[ ! -s "$_guard/revert" ] || _mark revert
	[ ! -e "$_guard/unrestored" ] || { tail -c 2000 "$_guard/unrestored" && _mark "unrestored $_guard"; }
}

# _revert NAME WATCHDOG: has the watchdog revert now, and tells how that went. One that was killed is replaced.
_revert() {
	_find_guard "$1"
	[ -d "$_guard" ] || _refuse "a login confirmed it and its answer was lost, or a later run has dealt with it" || return
	_await_revert "$2" && _print_outcome && _forget_guard "$1"
}
