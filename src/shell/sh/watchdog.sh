# Puts a guarded block's files back unless a new login confirms in time. $_guard is its folder.

_restore_copy() {
	if [ -f "$path" ] && [ ! -L "$path" ] && [ -f "$saved.old" ] && [ ! -L "$saved.old" ]; then
		sum=$($_sha256 <"$saved.old") old=$($_sha256 <"$path")
		_file _write "$path" "$name" "$_n" '' '' "${sum%% *}" "${old%% *}" "$uid" "$gid" "$mode" '' \
			_from_file "$saved.old"
	else
		rm -rf "$path" && _copy_whole "$saved.old" "$path"
	fi
}

_restore() {
	saved=$_guard/$1
	[ -f "$saved.how" ] || return 0
	read -r how depth name uid gid mode <"$saved.how" && path=$(cat "$saved.path" && echo .) || how=damaged
	path=${path%?.}
	case $path in /*) ;; *) how=damaged ;; esac
	case $how in
	attributes) _apply "$path" "$uid" "$gid" "$mode" ;;
	copy) _restore_copy ;;
	absent)
		if [ "$depth" != deep ] && [ -d "$path" ] && [ ! -L "$path" ]; then
			# What others have put in a new folder is not the block's to delete.
			rmdir "$path" || :
		else
			rm -rf "$path"
		fi
		;;
	*) _refuse "$saved.how is damaged" ;;
	esac
}

_restore_files() {
	has_ssh_files='' has_unit_files='' count=0
	for number in "$_guard"/*.how; do
		number=${number##*/} number=${number%.how}
		case $number in *[!0-9]*) ;; *) [ "$number" -le $count ] || count=$number ;; esac
	done
	while [ "$count" -gt 0 ]; do
		case $(cat "$_guard/$count.path") in
		/etc/ssh/* | /etc/dropbear/*) has_ssh_files=1 ;;
		*/systemd/*) has_unit_files=1 ;;
		esac
		complaint=$(_restore "$count" 2>&1 >/dev/null) || printf '%s\n' "$complaint" >>"$_guard/unrestored"
		count=$((count - 1))
	done
	_flush_disks
}

# The commands' own reverts, latest first. In each file, the first line names the command and the rest is shell text.
_revert_commands() {
	for number in $(cd "$_guard" && printf '%s\n' *.revert | sed -n 's/^\([0-9][0-9]*\)\.revert$/\1/p' | sort -rn); do
		kept=$_guard/$number.revert
		if [ "$(exec 7>&1 3>/dev/null >"$_guard/said" 2>&1 && _supervise '' "$(sed 1d "$kept")" '' 120)" = 0 ]; then
			printf 'taken %s\n' "$(head -n 1 "$kept")" >>"$_guard/report" && mv "$kept" "$kept.done"
		else
			printf 'untaken %s (%s)\n' "$(head -n 1 "$kept")" "$(head -n 1 "$_guard/said")" >>"$_guard/report"
		fi
	done
}

_run_revert() {
	_outcome=$(exec 7>&1 3>/dev/null && { command exec >"$_guard/output" 2>&1 || exec >/dev/null; } && _supervise "$@")
}

_is_shutting_down() { _has_systemd && [ "$(systemctl is-system-running)" = stopping ]; }

# A `revert` may have failed only because its service was down. One that hung gets another try only after a revival.
_revert_and_revive() {
	_survey_services
	for try in 1 2 3; do
		_run_revert "$@"
		! _is_shutting_down || return 0
		_restore_firewall >>"$_guard/report"
		# A reload is only a signal, so its service may die of it a moment later.
		if [ "$_outcome" != 0 ] || [ -s "$_guard/services" ]; then sleep 1; fi
		_revive_services
		case $_outcome in 0) break ;; *late) { [ $try = 1 ] && [ -s "$_guard/deeds" ]; } || break ;; esac
	done
	[ ! -s "$_guard/deeds" ] || sleep 1
	_report_services >>"$_guard/report"
}

# Returns once there is a verdict, or the run has been silent for $1 seconds.
_await_silence() {
	quiet=0 seen='' beat=''
	while [ $quiet -le "$1" ] && [ -d "$_guard" ] && [ ! -L "$_guard/verdict" ]; do
		sleep 1
		quiet=$((quiet + 1))
		echo >"$_guard/alive"
		[ ! -f "$_guard/beat" ] || read -r beat <"$_guard/beat"
		[ "$beat" = "$seen" ] || quiet=0 seen=$beat
	done
}

# _watch_over SECONDS SETUP TEXT INPUT LIMIT: all but the first are the command that reverts.
_watch_over() {
	set -- "$_guard" "$@"
	unset _guard
	_guard=$1
	trap : HUP
	# A host that is shutting down would come back with settings that no login has confirmed.
	trap 'ln -sn reverted "$_guard/verdict"' TERM
	ln -sn "$_me watchdog" "$_guard/watchdog" || exit
	_flush "$_guard"
	_await_silence "$2"
	shift 2
	ln -sn reverted "$_guard/verdict" || [ "$(readlink "$_guard/verdict")" = reverted ] || exit
	_flush "$_guard"
	# After a boot or a long time, a service that has stopped or started anew is not the block's doing.
	is_late=
	_parse_claim "$(readlink "$_guard/run")" && [ "$_claim_boot" = "${_boot:--}" ] && [ ! -e "$_guard/late" ] || is_late=1
	[ -z "$is_late" ] || rm -rf "$_guard/rules"
	_restore_files
	_revert_commands
	if [ "$2$is_late" ]; then
		_revert_and_revive "$@"
	else
		# A block without `revert` has changed only files and packet rules, so it has touched no service.
		_restore_firewall >>"$_guard/report"
		_outcome=0
	fi
	_flush_disks
	ln -sn "${_outcome:-137}" "$_guard/result"
	_flush "$_guard"
}

# As a watchdog for a block of an earlier run, which is over.
_watch_again() {
	_watch_over 0 "$(cat "$_guard/revert.setup")" "$(cat "$_guard/revert")" '' "$(cat "$_guard/revert.limit")"
}
