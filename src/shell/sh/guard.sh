# A guarded block, as the run sees it. $_guard is its folder; docs/host-state.md says what is in it.

_find_guard() { _guard=$_state/guards/$1; }

_clear_old_guards() {
	for _old in "$_state"/guards/*; do
		if _parse_claim "$(readlink "$_old/watchdog")" && ! _claimant_lives && [ ! -e "$_old/unrestored" ]; then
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

# _arm NAME WATCHDOG
_arm() {
	_find_guard "$1"
	_clear_old_guards
	_make_state "guards/$1" && ln -sn "$_me $_run_id" "$_guard/run" || return 1
	_start_watchdog "$2" || return
	_mark "run $_me $_run_id"
	_mark "watchdog $(readlink "$_guard/watchdog")"
}

# _list_guard NAME RUN WATCHDOG: tells the state folder of a guest's guard, so that the next run waits for it too.
_list_guard() {
	_find_guard "$1"
	_clear_old_guards
	_make_state "guards/$1" && ln -sn "$3" "$_guard/watchdog" && ln -sn "$2" "$_guard/run"
}

_beat() { umask 077 && echo "$_n" >"$_guard/beat"; }

_still_guarded() {
	_find_guard "$1"
	[ ! -L "$_guard/verdict" ] || _refuse "the host lost contact for too long, and has reverted the guarded block"
}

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
			cp -a "$path" "$saved.old" || _refuse "guarded cannot keep a copy of $path in $_guard" || exit
		fi
	fi
	_store "$saved.path" "$path" && _store "$saved.how" "$how $3 $5 $was_uid $was_gid $was_mode" &&
		_store "$_guard/count" "$2"
)

# Whoever makes the verdict first decides: a new login, or the watchdog.
_confirm() {
	_find_guard "$1"
	[ -d "$_guard" ] || _refuse "this login does not see $_guard; is it the same host?" || return
	ln -sn confirmed "$_guard/verdict" 2>/dev/null || [ "$(readlink "$_guard/verdict")" = confirmed ] ||
		return "$_CONFLICT"
	_mark confirmed
	# Renamed first, so that the watchdog finds either the verdict or no folder.
	mv "$_guard" "$_guard.old" && rm -rf "$_guard.old"
}

_await_result() {
	_parse_claim "$(readlink "$_guard/watchdog")" || return
	while [ ! -L "$_guard/result" ] && _claimant_lives; do _nap; done
	[ -L "$_guard/result" ]
}

# _revert NAME WATCHDOG: has the watchdog revert now, and tells how that went. One that was killed is replaced.
_revert() {
	_find_guard "$1"
	[ -d "$_guard" ] || _refuse "a login confirmed the block, but its answer was lost" || return
	ln -sn reverted "$_guard/verdict" 2>/dev/null
	_await_result || { rm -f "$_guard/watchdog" && _start_watchdog "$2" && _await_result; } ||
		_refuse "its watchdog is gone; the old files are in $_guard" || return
	tail -c 2000 "$_guard/output" >&2
	_mark "result $(readlink "$_guard/result")"
	[ ! -e "$_guard/unrestored" ] || _refuse "some files could not be restored; the old ones are in $_guard" || return
	rm -rf "$_guard"
}
