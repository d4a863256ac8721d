# Backups, and a log of what each was, for `deploy undo`. A file undo/RUN.* says that the run's log lacks something.
_RUNS_KEPT=5
_SMALL_BACKUPS=262144
_ROOM_FOR_LOG=16384
# Whoever deletes more than this probably wants the space.
_LARGEST_DELETION=1073741824
_waived=

# In the folder undo, oldest first. If `runs` has lost a name, the logs' dates give the order.
_list_journals() {
	set --
	while read -r run; do
		case $run in '' | *[!A-Za-z0-9_-]*) ;; *) set -- "$@" "$run" ;; esac
	done <runs
	for log in */log; do
		case " * $* " in *" ${log%/log} "*) continue ;; esac
		# shellcheck disable=SC2012 # The names are ids of runs.
		ls -tr -- */log | while IFS=/ read -r run _; do echo "$run"; done
		return
	done
	echo "$@"
}

_prune_journals() (
	cd "$_state/undo" || exit
	set --
	for run in $(_list_journals); do
		[ "$run" = "$_run_id" ] || set -- "$@" "$run"
	done
	# A run that died as its first command wrote files has only a mark.
	for run in *.*; do
		case " * $_run_id $* " in *" ${run%%.*} "*) ;; *) set -- "$@" "${run%%.*}" ;; esac
	done
	while [ $# -ge $_RUNS_KEPT ]; do shift; done
	set -- "$@" "$_run_id"
	_store "$_state/undo/runs" "$(printf '%s\n' "$@")" || exit
	for run in *; do
		case " runs history $* " in *" ${run%%.*} "*) ;; *) _discard "./$run" || : ;; esac
	done
)

_open_journal() {
	[ ! -f "$_journal/log" ] || return 0
	_make_state "undo/$_run_id" && (umask 077 && true >>"$_state/undo/runs") && _prune_journals &&
		(umask 077 && true >>"$_journal/log") && _flush "$_journal"
}

# _append LINE... An empty file can be made on a disk that has no room for a line.
_append() {
	_open_journal && printf '%s\n' "$@" >>"$_journal/log" && return
	_make_state undo && true >>"$_journal.unlogged" && _flush "$_state/undo"
	_mark unlogged
} 2>/dev/null

_note() { _append "$@" && _flush "$_journal/log"; }

# _find_before HOW: what the log says of the old file. Its size and hash show whether its backup is still whole.
_find_before() {
	before=$was
	[ "$1" != kept ] || before=$was:$size:$old
}

# _begin HOW FILE...: the change is logged ahead, and the log, the backup and each FILE are on the disk before it is
# made. An entry is its number, a space and its record. An empty one keeps no journal.
# The lock may have gone during an upload, a copy or the flush.
_begin() {
	_still_locked || return
	if [ "$entry" ]; then
		begun=1
		_find_before "$1"
		_append "begun $1 $before - $entry"
		set -- "$@" "$_journal/log" ${secured:+"$_journal"}
		[ -L "$secured" ] || set -- "$@" "$secured"
	fi
	shift
	_flush "$@" && _still_locked
}

# _record HOW: the change that was begun has been made. If this line is lost, undo sees that from the path.
_record() {
	[ "$entry" ] || return 0
	begun= secured=
	if [ "$1" = kept ]; then { _make_private "$_journal/${entry%% *}" && _add_to_total; } 2>/dev/null; fi
	_find_before "$1"
	_append "file $1 $before $now $entry"
}

# As a file action ends, which may be without its change.
_drop_unmade() {
	[ -z "$secured" ] || _discard "$secured"
	[ -z "$begun" ] || _append "dropped ${entry%% *}"
}

# A signal may come just before the change or just after it.
_leave_begun() {
	[ -z "$begun" ] || [ "$path" -ef "$secured" ] || begun= secured=
	exit 1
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

# _drop_deleted BYTES: drops large backups of what this run has deleted, up to so much, and prints their size.
_drop_deleted() {
	grep '^file kept .*"after":{"kind":"absent"}' "$_journal/log" | {
		freed=0
		while [ $freed -lt "$1" ] && read -r _ _ was _ number _; do
			size=${was#*:*:*:}
			size=${size%%:*}
			if [ "$size" -gt $_SMALL_BACKUPS ] && _exists "$_journal/$number" && _discard "$_journal/$number"; then
				freed=$((freed + size))
			fi
		done
		[ $freed = 0 ] || echo $freed
	}
}

# _make_room FOLDER BYTES: earlier runs' backups give way to what is about to be written there, if that keeps a tenth
# of the disk free, or else if it cannot be written otherwise. So does what this run has deleted, perhaps to make that
# very room; its size is printed.
_make_room() (
	[ -f "$_state/undo/runs" ] && _measure_disk || exit 0
	lacking=$((reserve + _ROOM_FOR_LOG + $2 - free))
	[ $lacking -gt 0 ] || exit 0
	[ "$_bsd" ] && option=-Lf || option=-Lc
	[ "$(stat $option %d "$1")" = "$(stat $option %d "$_state")" ] || exit 0
	! _free_up $lacking || exit 0
	freed=$(_drop_deleted $lacking)
	echo "$freed"
	lacking=$((lacking - ${freed:-0}))
	[ $lacking -le 0 ] || _free_up $lacking || [ $lacking -le "$reserve" ] || _free_up $((lacking - reserve)) || :
) </dev/null 2>/dev/null

_read_total() {
	total=0
	[ ! -f "$_journal/size" ] || read -r total <"$_journal/size"
	case $total in '' | *[!0-9]*) total=0 ;; esac
}

_add_to_total() { _read_total && (umask 077 && echo $((total + size)) >|"$_journal/size"); }

# _has_room COST [PERCENT]: for a backup of $size bytes, of which COST are not on that disk yet. Backups leave a tenth
# of the disk free. On one that is fuller already, a run may keep small files, or so many percent of what is left.
_has_room() {
	_measure_disk || return 0
	lacking=$((reserve + _ROOM_FOR_LOG + $1 - free))
	[ $lacking -gt 0 ] || return 0
	if [ "$free" -lt "$reserve" ]; then
		_read_total
		[ $((total + size)) -gt $_SMALL_BACKUPS ] && [ $(((total + size) * 100)) -gt $((free * ${2:-0})) ] || return 0
	fi
	_free_up $lacking && _measure_disk && [ $((free - $1)) -ge $((reserve + _ROOM_FOR_LOG)) ]
}

# _no_backup PATH [WHY]
_no_backup() {
	_refuse "there is no backup of $1 for \`deploy undo\`: ${2:-$_state has no room for it}; make room there, or set \`_undo = false\` to replace it without one"
}

# Sets mount to the id of a folder's mount, where the kernel tells it.
_find_mount() {
	mount=
	[ -r "$1" ] && [ -r /proc/self/fdinfo/0 ] || return 0
	{ while read -r key value; do [ "$key" != mnt_id: ] || mount=$value; done </proc/self/fdinfo/8; } 8<"$1"
}

# Whether mv would copy, as it does even between two mounts of one device. Given folders, since on an overlay a file
# has the device of its layer.
_crosses_devices() {
	_find_mount "$1" && first_mount=$mount && _find_mount "$2"
	[ "${first_mount:-$mount}" = "${mount:-$first_mount}" ] || return 0
	set -- $(stat "$_itself" %d "$1" "$2")
	[ "${1-}" != "${2-}" ]
}

# _secure OLD: puts OLD, a second name or a copy of $path, in the journal before $path is replaced. Sets how.
_secure() {
	how=kept
	[ "$entry" ] || return 0
	if [ "$_waived" ]; then
		how=waived
		return
	fi
	_make_state "undo/$_run_id" 2>/dev/null || _no_backup "$path" "$_journal cannot be made" || return
	secured=$_journal/${entry%% *}
	if [ ! -L "$1" ] && ln "$1" "$secured"; then
		_has_room 0 1
	else
		_has_room "$size" 1 && _copy_whole "$1" "$secured"
	fi 2>/dev/null || _no_backup "$path"
}

# A backup shares the file's inode if its run was cut off before the rename, or replaced another name of the file.
# A bulk that was cut off leaves thousands, so each is first sought by its name. Sets what _look_before does.
_separate_backups() {
	_separate "$_state"/undo/*/*.bulk/.deploy-*/"${path##*/}"
	_look_before "$path" || return
	[ "$links" != 1 ] || return 0
	_separate "$_state"/undo/*/[0-9]*
	for bulk_folder in "$_state"/undo/*/*.bulk/.deploy-*; do
		_separate "$bulk_folder"/* "$bulk_folder"/.[!.]* "$bulk_folder"/..?*
	done
	_look_before "$path"
}

# _separate BACKUP...: each that is a name of $path becomes a copy.
_separate() {
	for each; do
		if [ ! -L "$each" ] && [ "$each" -ef "$path" ]; then
			# A bulk's backups have the names of the user's files.
			copy=${each%/*}/.deploy-copy
			{ cp -a "$each" "$copy" && _flush "$copy" && mv -f "$copy" "$each"; } || rm -f "$copy"
		fi
	done 2>/dev/null
}

# The log has the old mode. A file with other names shares its mode with them.
_make_private() {
	[ -L "$1" ] || [ ! -f "$1" ] || [ "$links" != 1 ] || chmod 600 "$1" || :
}

_copy_removed() {
	secured=$_journal/${entry%% *}
	_copy_whole "$path" "$secured" && _flush_trees "$_journal" && return
	_discard "$secured"
	secured=
	return 1
}

# Begins a deletion, which goes ahead without a backup, since it may be meant to make room. Sets how.
_keep_removed() {
	how=waived
	if [ "$entry" ] && [ -z "$_waived" ]; then
		how=large cost=0
		[ ! -d "$path" ] || [ -L "$path" ] || _measure_trees "$path"
		if [ "$size" -le $_LARGEST_DELETION ] && _make_state "undo/$_run_id"; then
			! _crosses_devices "$folder" "$_journal" || cost=$size how=copy
			if ! _has_room "$cost"; then
				how=large
			elif [ $how != copy ] || _copy_removed; then
				how=kept
			else
				how=lost
			fi
		fi 2>/dev/null
	fi
	_begin $how || return
	if [ $how = kept ] && [ -z "$secured" ]; then
		mv "$path" "$_journal/${entry%% *}" 2>/dev/null || how=lost
	fi
	case $how in
	waived) ;;
	kept) _mark "kept $size $_journal" ;;
	*) _mark "unkept $size" ;;
	esac
}

# _begin_writes NUMBER LABEL: a command is about to write files, which are logged once it has ended.
_begin_writes() {
	_make_state undo && (umask 077 && printf '%s\n' "$2" >"$_journal.$1") 2>/dev/null || [ -f "$_journal.$1" ] ||
		_refuse "cannot write in $_state/undo; make room there" || return
	_flush "$_journal.$1" "$_state/undo"
}

_end_writes() { rm -f "$_journal.$1" && _flush "$_state/undo"; }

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
	{ _make_state "undo/$_run_id/$into" && _has_room "$size" 1; } 2>/dev/null || _no_backup "$1" || exit
	why=$(cp -a "$@" "$_journal/$into/" 2>&1) || _no_backup "$1" "${why%%"$_newline"*}" || exit
	# The command is likely to need as much again for its upload, and for what it makes of that.
	_mark "freed $(_make_room "${1%/*}/" $((size * 2)))"
	_add_to_total
)

# _drop_backups NUMBER: the command has changed nothing.
_drop_backups() {
	_discard "$_journal/$1".*
	[ -f "$_journal/log" ] || { rm -f "$_journal/size" && rmdir "$_journal"; } 2>/dev/null || :
}

# Whether the log in a folder has fewer lines than when its run ended, or none for a backup.
_is_cut_short() {
	[ -s "$1/log" ] || [ ! -e "$1/size" ] || return 0
	{ read -r _lines <"$1/lines" && [ $(($(wc -l <"$1/log"))) -lt "$_lines" ]; } 2>/dev/null
}

# _read_journal RUN
_read_journal() {
	_trust_state && _listable "$_state" && _listable "$_state/undo" || return
	for _file in "$_state/undo/$1".*; do
		[ ! -f "$_file" ] || { cat "$_file" && _mark gap; }
	done
	_exists "$_state/undo/$1/log" || return 0
	! _is_cut_short "$_state/undo/$1" || _mark gap
	printf %s "$_state/undo/$1"
	_mark name
	cat "$_state/undo/$1/log" || return
	_mark log
}

# _own_again RUN: what that run removed is its block's again, as it was before.
_own_again() {
	for _file in "$_state/undo/$1"/owned/*; do
		if [ -f "$_file" ] && ! _exists "$_state/owned/${_file##*/}"; then
			_make_state owned && mv "$_file" "$_state/owned/" && _flush "$_state/owned" || return
		fi
	done
}

# _amend RUN LINE: the first line end closes a line that was cut short.
_amend() {
	[ -z "$(tail -c 1 "$_state/undo/$1/log" | tr '\000' 0)" ] || echo >>"$_state/undo/$1/log"
	printf '%s\n' "$2" >>"$_state/undo/$1/log" && _flush "$_state/undo/$1/log"
}
