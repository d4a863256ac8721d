# Backups, and a log of what each was, for `deploy undo`. Nothing here may fail a change.

_RUNS_KEPT=5
_LARGEST_BACKUP=67108864
_LARGEST_JOURNAL=268435456

_prune_journals() (
	cd "$_state/undo" || exit
	set --
	while read -r run; do
		[ "$run" = "$_run_id" ] || set -- "$@" "$run"
	done <runs
	while [ $# -ge $_RUNS_KEPT ]; do shift; done
	set -- "$@" "$_run_id"
	_store "$_state/undo/runs" "$(printf '%s\n' "$@")" || exit
	for run in *; do
		case " runs $* " in
		*" $run "*) ;;
		*) rm -rf "./$run" || { chmod -R u+rwx "./$run" && rm -rf "./$run"; } || : ;;
		esac
	done
)

_open_journal() {
	[ ! -f "$_journal/log" ] || return 0
	_make_state "undo/$_run_id" && (umask 077 && true >>"$_state/undo/runs") && _prune_journals &&
		(umask 077 && true >>"$_journal/log")
}

# _note LINE...
_note() {
	{ _open_journal && printf '%s\n' "$@" >>"$_journal/log"; } 2>/dev/null || _mark unsaved
}

# _log HOW: an entry is its number, a space and its record. An empty one keeps no journal.
_log() {
	[ -z "$entry" ] || _note "file $1 $was $now $entry"
}

# The log has the old mode. A file with other names shares its mode with them.
_make_private() {
	[ -L "$1" ] || [ ! -f "$1" ] || [ "$links" != 1 ] || chmod 600 "$1"
}

# _keep FILE: moves FILE, of $size bytes, to the journal if there is room. Sets how.
_keep() {
	how=lost used=0
	_open_journal || return 0
	[ ! -f "$_journal/size" ] || read -r used <"$_journal/size"
	case $used in '' | *[!0-9]*) used=0 ;; esac
	if [ "$size" -gt $_LARGEST_BACKUP ] || [ $((used + size)) -gt $_LARGEST_JOURNAL ]; then
		how=large
	elif mv "$1" "$_journal/${entry%% *}"; then
		how=kept
		_make_private "$_journal/${entry%% *}"
		(umask 077 && echo $((used + size)) >|"$_journal/size")
	else
		rm -rf "${_journal:?}/${entry%% *}"
	fi
} 2>/dev/null

# _record HOW [OLD]: HOW is absent, same, moved, lost, or kept with the old file at OLD.
_record() {
	[ "$entry" ] || return 0
	how=$1
	[ "$how" != kept ] || _keep "$2"
	[ "$how" != lost ] || _mark unsaved
	_log "$how"
}

_keep_removed() {
	how=lost
	[ "$entry" ] || return 0
	if [ -d "$path" ] && [ ! -L "$path" ]; then
		set -- $(du -sk "$path" 2>/dev/null)
		size=$((${1:-0} * 1024))
	fi
	_keep "$path"
	[ "$how" != lost ] || _mark unsaved
}

# _read_journal [RUN]: the last run's, unless one is named.
_read_journal() {
	_trust_state || return
	_last=${1-}
	if [ -z "$_last" ]; then
		_listable "$_state" && _listable "$_state/undo" || return
		_exists "$_state/undo/runs" || return 0
		_last=$(tail -n 1 "$_state/undo/runs") || return
		case $_last in '' | *[!A-Za-z0-9_-]*) _last=. ;; esac
		[ -f "$_state/undo/$_last/log" ] || _refuse "$_state/undo/runs is damaged: it names no journal" || return
	fi
	_exists "$_state/undo/$_last/log" || return 0
	printf %s "$_state/undo/$_last"
	_mark name
	cat "$_state/undo/$_last/log" || return
	_mark log
}

# _amend RUN LINE
_amend() { printf '%s\n' "$2" >>"$_state/undo/$1/log"; }
