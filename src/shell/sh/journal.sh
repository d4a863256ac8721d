# Backups, and a log of what each was, for `deploy undo`. A file undo/RUN.* says that the run's log lacks something.
_RUNS_KEPT=5
_SMALL_BACKUPS=262144
# Whoever deletes more than this probably wants the space.
_LARGEST_DELETION=1073741824
_waived=

_discard() { rm -rf "$@" || { chmod -R u+rwx "$@" && rm -rf "$@"; }; }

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
		case $run in "$_run_id".*) continue ;; esac
		case " runs $* " in *" $run "*) ;; *) _discard "./$run" || : ;; esac
	done
)

_open_journal() {
	[ ! -f "$_journal/log" ] || return 0
	_make_state "undo/$_run_id" && (umask 077 && true >>"$_state/undo/runs") && _prune_journals &&
		(umask 077 && true >>"$_journal/log")
}

# _note LINE... An empty file can be made on a disk that has no room for a line.
_note() {
	_open_journal && printf '%s\n' "$@" >>"$_journal/log" && return
	_make_state undo && true >>"$_journal.unlogged"
	_mark unlogged
} 2>/dev/null

# _log HOW: an entry is its number, a space and its record. An empty one keeps no journal.
_log() {
	[ -z "$entry" ] || _note "file $1 $was $now $entry"
}

_without_backup() (
	_waived=1
	"$@"
)

# Sets size to the bytes that the paths take, with all below them.
_measure_trees() {
	size=0
	while read -r kib _; do
		case $kib in '' | *[!0-9]*) ;; *) size=$((size + kib * 1024)) ;; esac
	done <<-END
		$(du -sk "$@" 2>/dev/null)
	END
}

# Sets free and reserve, a tenth of the whole, for the state folder's file system. Fails if df cannot tell.
_measure_disk() {
	set -- $(df -Pk "$_state" 2>/dev/null)
	while [ $# -ge 3 ]; do
		case $1$2:$3 in
		*[!0-9]*:*) ;;
		*:[0-9]*%)
			free=$(($2 * 1024)) reserve=$((($1 + $2) * 1024 / 10))
			return 0
			;;
		esac
		shift
	done
	return 1
}

# _free_up BYTES: drops the backups of earlier runs, oldest first, but only if that frees so much.
_free_up() (
	lacking=$1
	cd "$_state/undo" && [ -f runs ] || exit
	set --
	while read -r run; do
		case $run in "$_run_id" | '' | *[!A-Za-z0-9_-]*) ;; *) set -- "$@" "./$run" ;; esac
	done <runs
	[ $# -gt 0 ] && _measure_trees "$@" && [ "$size" -ge "$lacking" ] || exit
	for run; do
		[ "$lacking" -gt 0 ] || break
		_measure_trees "$run"/[0-9]*
		_discard "$run"/[0-9]*
		lacking=$((lacking - size))
	done
)

_read_total() {
	total=0
	[ ! -f "$_journal/size" ] || read -r total <"$_journal/size"
	case $total in '' | *[!0-9]*) total=0 ;; esac
}

_add_to_total() { _read_total && (umask 077 && echo $((total + size)) >|"$_journal/size"); }

# _has_room COST: for a backup of $size bytes, of which COST are not on that disk yet. Backups leave a tenth of
# the disk free. On a fuller one they may still take a hundredth of what is left, so that small files can change.
_has_room() {
	_read_total
	[ $((total + size)) -gt $_SMALL_BACKUPS ] && _measure_disk || return 0
	[ $((free - $1)) -lt "$reserve" ] && [ $(((total + size) * 100)) -gt "$free" ] || return 0
	_free_up $((reserve - free + $1)) && _measure_disk && [ $((free - $1)) -ge "$reserve" ]
}

# _no_backup PATH [WHY]
_no_backup() {
	_refuse "there is no backup of $1 for \`deploy undo\`: ${2:-$_state has no room for it}; make room there, or set \`_undo = false\` to replace it without one"
}

# Given folders, since on an overlay a file has the device of its layer.
_crosses_devices() {
	set -- $(stat "$_itself" %d "$1" "$2")
	[ "${1-}" != "${2-}" ]
}

# _secure OLD: makes sure, before $path is replaced, that its second name OLD can be kept. A copy is made now, since
# that can fail. Sets how.
_secure() {
	how=kept
	[ "$entry" ] || return 0
	if [ "$_waived" ]; then
		how=waived
	elif ! _make_state "undo/$_run_id" 2>/dev/null; then
		_no_backup "$path" "$_journal cannot be made"
	elif _crosses_devices "${1%/*}/" "$_journal"; then
		copied=$_journal/${entry%% *}
		{ _has_room "$size" && cp -a "$1" "$copied"; } 2>/dev/null || _no_backup "$path"
	else
		_has_room 0 2>/dev/null || _no_backup "$path"
	fi
}

# The log has the old mode. A file with other names shares its mode with them.
_make_private() {
	[ -L "$1" ] || [ ! -f "$1" ] || [ "$links" != 1 ] || chmod 600 "$1"
}

# _keep FILE: moves FILE, of $size bytes, to the journal, unless it has been copied there. Sets how.
_keep() {
	if [ "${copied-}" ] || mv "$1" "$_journal/${entry%% *}"; then
		how=kept copied=
		_make_private "$_journal/${entry%% *}"
		_add_to_total
	else
		how=lost
		rm -rf "${_journal:?}/${entry%% *}"
	fi
} 2>/dev/null

# _record HOW [OLD]: HOW is absent, same, moved, waived, or kept with the old file at OLD.
_record() {
	[ "$entry" ] || return 0
	how=$1
	[ "$how" != kept ] || _keep "$2"
	[ "$how" != lost ] || _mark unkept
	_log "$how"
}

# A deletion goes ahead without a backup, since it may be meant to make room. Sets how.
_keep_removed() {
	how=waived
	[ "$entry" ] && [ -z "$_waived" ] || return 0
	how=large cost=0
	[ ! -d "$path" ] || [ -L "$path" ] || _measure_trees "$path"
	if [ "$size" -le $_LARGEST_DELETION ] && _make_state "undo/$_run_id"; then
		! _crosses_devices "$folder" "$_journal" || cost=$size
		! _has_room "$cost" || _keep "$path"
	fi 2>/dev/null
	[ "$how" = kept ] || _mark unkept
}

# _begin_writes NUMBER LABEL: a command is about to write files, which are logged once it has ended.
_begin_writes() {
	_make_state undo && (umask 077 && printf '%s\n' "$2" >"$_journal.$1") 2>/dev/null || [ -f "$_journal.$1" ] ||
		_refuse "cannot write in $_state/undo; make room there"
}

_end_writes() { rm -f "$_journal.$1"; }

# _back_up NAME PATH...: copies those that exist, which are all in one folder, to the folder NAME of the journal.
_back_up() (
	into=$1
	shift
	for path; do
		shift
		! _exists "$path" || set -- "$@" "$path"
	done
	[ $# -gt 0 ] || exit 0
	_measure_trees "$@"
	{ _make_state "undo/$_run_id/$into" && _has_room "$size"; } 2>/dev/null || _no_backup "$1" || exit
	why=$(cp -a "$@" "$_journal/$into/" 2>&1) || _no_backup "$1" "${why%%"$_newline"*}" || exit
	_add_to_total
)

# _drop_backups NUMBER: the command has changed nothing.
_drop_backups() {
	_discard "$_journal/$1".*
	[ -f "$_journal/log" ] || { rm -f "$_journal/size" && rmdir "$_journal"; } 2>/dev/null || :
}

# _read_journal RUN BACK: without a RUN, that of the last run but BACK.
_read_journal() {
	_trust_state && _listable "$_state" && _listable "$_state/undo" || return
	for _file in "$_state/undo/$1"*.*; do
		[ ! -f "$_file" ] || { cat "$_file" && _mark gap; }
	done
	_last=$1
	if [ -z "$_last" ]; then
		_exists "$_state/undo/runs" || return 0
		_last=$(tail -n $(($2 + 1)) "$_state/undo/runs") || return
		[ "$2" = 0 ] || [ $(($(wc -l <"$_state/undo/runs"))) -gt "$2" ] || return 0
		_last=${_last%%"$_newline"*}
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
