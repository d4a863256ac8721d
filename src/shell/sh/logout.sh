# logind can kill all the processes of a login when it ends. What must go on leaves the login's cgroup.

_find_login_uid() {
	_login_uid=
	[ -r "/proc/$1/cgroup" ] || return
	while read -r _line; do
		case $_line in 0::*/user-*.slice/session-*.scope | *name=systemd:*/user-*.slice/session-*.scope)
			_login_uid=${_line##*/user-} _login_uid=${_login_uid%%.*}
			;;
		esac
	done <"/proc/$1/cgroup"
	[ "$_login_uid" ]
}

# _dies_at_logout PID. logind spares root by default, but does not say whether that default is in force.
_dies_at_logout() {
	_find_login_uid "$1" && _login=$(id -nu "$_login_uid") || return
	busctl --timeout=10 get-property org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager \
		KillExcludeUsers KillOnlyUsers KillUserProcesses | {
		read -r spared && read -r only && read -r all || exit
		case $spared in *\""$_login"\"*) exit 1 ;; esac
		case $only in 'as 0') [ "$all" = 'b true' ] ;; *\""$_login"\"*) ;; *) exit 1 ;; esac
	}
} 2>/dev/null

_lingers() { [ -e "/var/lib/systemd/linger/$1" ]; }

_report_logout() {
	_dies_at_logout $$ || return 0
	if _lingers "$_login"; then _mark "logout lingers"; else _mark "logout kills"; fi
}
