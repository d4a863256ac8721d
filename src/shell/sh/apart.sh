# Starting a job's runner or a watchdog so that it outlives the connection and the login.

# Sets _scope to the words that start a program outside this login, if it needs any.
_find_scope() {
	_scope=
	_dies_at_logout $$ || return 0
	_scope='systemd-run --scope --quiet'
	if [ "$_uid" != 0 ]; then
		_lingers "$(id -nu)" ||
			_refuse "logind would kill it at logout; as root, run: loginctl enable-linger $(id -nu)" || return
		_scope="env XDG_RUNTIME_DIR=/run/user/$_uid $_scope --user"
	fi
	$_scope true || _refuse "logind would kill it at logout, and systemd-run cannot take it out of the login"
}

# _move_out PID: root takes another user's shell out of the login. systemd answers before it has done so.
_move_out() {
	_dies_at_logout "$1" || return 0
	busctl --quiet call org.freedesktop.systemd1 /org/freedesktop/systemd1 org.freedesktop.systemd1.Manager \
		StartTransientUnit 'ssa(sv)a(sa(sv))' "deploy-$_n.scope" fail 1 PIDs au 1 "$1" 0 || return
	_naps=0
	while _find_login_uid "$1" && [ $_naps -lt 100 ]; do
		_naps=$((_naps + 1))
		_nap
	done
}

# Runs shell text in a session of its own, after _find_scope. It travels by pipe, so no process list or disk holds it.
_apart() {
	printf '%s\n' "$1" | {
		_user_locale
		exec $_setsid $_scope "$_sh"
	}
} >/dev/null 2>&1
