# Puts a guarded block's files back unless a new login confirms in time. $_guard is its folder.

_restore_copy() {
	if [ -f "$path" ] && [ ! -L "$path" ] && [ -f "$saved.old" ] && [ ! -L "$saved.old" ]; then
		sum=$($_sha256 <"$saved.old") old=$($_sha256 <"$path")
		_file _write "$path" "$name" "$_n" '' '' "${sum%% *}" "${old%% *}" "$uid" "$gid" "$mode" '' \
			_from_file "$saved.old"
	else
		rm -rf "$path" && cp -a "$saved.old" "$path"
	fi
}

_restore() {
	saved=$_guard/$1
	[ -f "$saved.how" ] || return 0
	read -r how depth name uid gid mode <"$saved.how" && path=$(cat "$saved.path" && echo .) || return
	path=${path%?.}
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
	esac
}

# Returns once there is a verdict, or the run has been silent for $1 seconds.
_await_silence() {
	quiet=0 seen='' beat=''
	while [ $quiet -le "$1" ] && [ -d "$_guard" ] && [ ! -L "$_guard/verdict" ]; do
		sleep 1
		quiet=$((quiet + 1))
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
	_await_silence "$2"
	shift 2
	ln -sn reverted "$_guard/verdict" || [ "$(readlink "$_guard/verdict")" = reverted ] || exit
	count=0
	[ ! -f "$_guard/count" ] || read -r count <"$_guard/count"
	while [ "$count" -gt 0 ]; do
		_restore "$count" 2>>"$_guard/output" || true >"$_guard/unrestored"
		count=$((count - 1))
	done
	_outcome=$(exec 7>&1 3>/dev/null && { command exec >>"$_guard/output" 2>&1 || exec >/dev/null; } && _supervise "$@")
	ln -sn "$_outcome" "$_guard/result"
}
