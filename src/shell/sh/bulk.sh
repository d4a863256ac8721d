# Many file actions at once, by programs that each take many paths. The controller writes a bulk's steps, which run in
# one subshell. Where anything is not as foreseen the bulk stops, and says with `made COUNT` how many of its first
# actions stand. The others are sent again singly, which gives the reason.
#
# The controller's function _members calls its argument for each action, with these:
# KIND PATH STAGED SUM SIZE OLD HOW BEFORE NOW ENTRY. No path holds a line break.

# _have FORMAT TEXT PATH...: whether stat prints just that.
_have() {
	format=$1 text=$2
	shift 2
	[ "$(stat -c "$format" "$@")" = "$text" ]
}

_lack_capabilities() { [ "$_uid" != 0 ] || ! _has getcap || [ -z "$(getcap "$@" 2>/dev/null)" ]; }

# The mark would have the whole bulk sent again, although a part of it may stand.
_keeps_lock() { _still_locked >/dev/null; }

_sweep_each() { for each; do _sweep "$each" || :; done; }

_check_path() {
	case $1 in
	add-*) ! _exists "$2" ;;
	adjust-link) [ -L "$2" ] ;;
	adjust) [ ! -L "$2" ] && { [ "$_uid" = 0 ] || [ -O "$2" ]; } ;;
	*) _is_file "$2" ;;
	esac || differs=1
}

_are_as_found() {
	differs=
	_members _check_path
	[ -z "$differs" ]
}

_print_begun() { [ -z "${10}" ] || printf 'begun %s %s - %s\n' "$7" "$8" "${10}"; }
_print_made() { [ -z "${10}" ] || printf 'file %s %s %s %s\n' "$7" "$8" "$9" "${10}"; }
_log_members() { lines=$(_members "$1") && { [ -z "$lines" ] || _append "$lines"; }; }
_log_made() { [ -z "${10}" ] || _append "$(_print_made "$@")"; }
_log_dropped() { [ -z "${10}" ] || _append "dropped ${10%% *}"; }

# The kernel tells of a lost write only once, so nothing is to be sent again.
_fail_flush() {
	_mark unflushed
	return 1
}

# The rest is short, and is not to end between a change and its check.
_begin_bulk() {
	_keeps_lock || return
	trap '' HUP PIPE TERM
	_mark begun
	has_begun=1
	_log_members _print_begun
}

# _conclude STATUS COUNT SETTLE: after a failure, SETTLE counts the actions before it, and takes back those after it.
_conclude() {
	made=$2 is_broken= new_folders=
	if [ "$1" = 0 ]; then
		_log_members _print_made
	else
		made=0
		_members "$3"
		[ -z "$new_folders" ] || _with_lines "$new_folders" rmdir
	fi
}

# _with_lines TEXT COMMAND...: each line is a further argument.
_with_lines() {
	lines=$1 separators=$IFS IFS=$_newline
	shift
	set -f
	set -- "$@" $lines
	set +f
	IFS=$separators
	"$@"
}

# A flush takes a while, so the last look for links comes after it.
_begin_adjusting() {
	_begin_bulk || return
	{ _flush "$_journal/log" || _fail_flush; } && _keeps_lock && _are_as_found && return
	_members _log_dropped
	_mark "made 0"
	return 1
}

_settle_adjustment() {
	path=$2 rest=${8#*:}
	set -- "$@" "${8%%:*}" "${rest%:*}" "${rest#*:}"
	if ! _look_before "$path"; then
		is_broken=1
	elif [ -z "$is_broken" ] && [ "$was" = "$9" ]; then
		made=$((made + 1))
		_log_made "$@"
		return
	else
		is_broken=1
		[ ! -L "$path" ] && mode=${13} || mode=
		if [ "$was" != "$8" ] && ! _adjust "$path" "${11}" "${12}" "$mode"; then
			_log_made "$@"
			return
		fi
	fi
	_log_dropped "$@"
}

# BusyBox's mkdir clears the bit that passes the parent's group on.
_make_private_folders() {
	mkdir -m 700 "$@" || return
	for each; do
		[ ! -g "${each%/*}/" ] || [ -g "$each" ] || chmod g+s "$each" || return
	done
}

_close_stage() {
	cd / || return
	[ "$has_begun" ] || [ -z "$backups" ] || rm -rf "$backups"
	[ -z "$stage" ] || _with_lines "$stage$_newline$turns" rm -rf
	stage=
}

# _open_stage TOKEN FOLDER...: makes a private folder in the first, and enters it. Whoever owns the folders around it
# can then swap nothing that a relative path names.
_open_stage() {
	token=$1 home=$2 stage= backups= has_begun=
	shift
	_find_sync
	for folder; do
		cd -P "$folder" && [ "${PWD%/}/" = "$folder" ] || return
	done
	_sweep_each "$@"
	trap _close_stage EXIT
	trap 'exit 1' HUP PIPE TERM
	turns=$home.deploy-$token.turn
	ln -sn "$_me $token" "$turns" || return
	stage=$home.deploy-$token
	_make_private_folders "$stage" && cd -P "$stage" && [ "$PWD" = "$stage" ] && [ -O . ] || return
	# The owner of the folder around it could have put another of this user's folders in its place.
	_make_private_folders ./.deploy-0 || return
	set -C
	printf '%s\n' "$@" >folders
}

# _stand_in_for NEW...: each is made in another folder, and so passes on that one's group, default ACL and label. If it
# comes here with its inode, then mv did not have to copy, and will not on the way back.
_stand_in_for() {
	if ! { _make_private_folders "$@" && inodes=$(stat -c %d:%i "$@") && mv "$@" .; }; then
		rmdir "$@"
		return 1
	fi
	names=
	for each; do
		each=${each##*/} names=$names$each$_newline
		[ ! -L "$each" ] && [ -O "$each" ] || return
	done
	_with_lines "$names" _have %d:%i "$inodes"
}

# _take_turns FOLDER NAME...: ln names each link for the end of its text.
_take_turns() {
	folder=$1 claims= taken=
	shift
	for each; do
		claims="$claims$_me $token$home.deploy-$each.turn$_newline" taken=$taken$_newline$folder.deploy-$each.turn
	done
	if _with_lines "$claims$folder" ln -s; then
		turns=$turns$taken
		return
	fi
	for each; do
		each=$folder.deploy-$each.turn
		case $(readlink "$each") in "$_me $token"*) turns=$turns$_newline$each ;; esac
	done
	return 1
}

_can_replace() {
	[ "$_gnu_cp" ] && return
	_mark "cannot replace"
	return 1
}

_print_new_sum() { [ -z "$4" ] || printf '%s  %s\n' "$4" "$3"; }
_print_old_sum() { [ -z "$6" ] || printf '%s  old/%s\n' "$6" "$3"; }
_match_sums() { _members "$1" | $_sha256 -c >/dev/null; }

# _succeed_old_files STAGED...: gives each all that the old file has.
_succeed_old_files() {
	(cd old && exec cp --attributes-only --preserve=mode,ownership,xattr --parents "$@" ..) || return
	[ -z "$_selinux" ] || _have %C "$(cd old && stat -c %C "$@")" "$@"
}

# _back_up_old NAME SIZE PERCENT: the old files go in the journal's folder NAME.
_back_up_old() {
	_make_state "undo/$_run_id" || return
	backups=$_journal/$1 size=$2
	if cp -al old "$backups"; then
		_has_room 0 "$3"
	else
		rm -rf "$backups" && _has_room "$size" "$3" && _copy_whole old "$backups"
	fi
}

# _flush_stage [STAGED...]: with the log and the backups. Without names, their whole file systems.
_flush_stage() {
	if [ $# = 0 ]; then
		_flush_trees . "$_journal"
	else
		for each in . "$@"; do
			set -- "$@" ${backups:+"$backups/$each"}
		done
		_flush "$@" folders "$_journal/log" ${backups:+"$_journal"}
	fi || _fail_flush
}

# These four take a folder, and what is staged for it. A link fails if something has appeared.
_link_in() {
	folder=$1
	shift
	_keeps_lock && ln "$@" "$folder"
}

_move_in() {
	folder=$1
	shift
	for each; do
		! _exists "$folder${each##*/}" || return
	done
	_keeps_lock && mv -n "$@" "$folder" || return
	for each; do
		! _exists "$each" || return
	done
}

_move_over() {
	folder=$1
	shift
	for each; do
		_is_file "$folder${each##*/}" && _is_same_file "$folder${each##*/}" "old/$each" || return
	done
	_keeps_lock && mv -f "$@" "$folder"
}

_move_out() {
	folder=$1 names=
	shift
	for each; do
		[ ! -L "$folder${each##*/}" ] && [ "$folder${each##*/}" -ef "old/$each" ] || return
		names=$names$folder${each##*/}$_newline
	done
	_keeps_lock && _with_lines "$names${1%/*}/" mv -f || return
	for each; do
		[ "$each" -ef "old/$each" ] || return
	done
}

_was_placed() {
	case $1 in
	remove) _exists "$3" ;;
	add-file) ! _exists "$3" || [ "$2" -ef "$3" ] ;;
	*) ! _exists "$3" ;;
	esac
}

# Whether nobody else wrote to the old file, or put another in its place, just before the rename.
_was_undisturbed() {
	case $1 in
	replace) _hashes_to "old/$3" "$6" ;;
	remove) [ "$3" -ef "old/$3" ] ;;
	esac
}

# What someone else has made of the path since then stays.
_take_back() {
	path=$2 sum=$4 now_size=$5
	case $1 in
	add-file) _is_file "$path" && _hashes_to "$path" "$sum" && rm -f "$path" ;;
	add-link) [ -L "$path" ] && rm -f "$path" ;;
	add-folder) new_folders=$path$_newline$new_folders ;;
	remove) ! _exists "$path" && mv "$3" "$path" ;;
	replace)
		_is_file "$path" && case $(head -c "$now_size" "$path" | $_sha256) in "$sum"*) ;; *) false ;; esac &&
			_back_out "old/$3" 8<"$path" 9<"$path"
		;;
	esac
}

_settle_placing() {
	if _was_placed "$@"; then
		[ -z "$is_broken" ] && _was_undisturbed "$@" && made=$((made + 1)) || is_broken=1
		if [ -z "$is_broken" ] || ! _take_back "$@"; then
			[ "$7" != kept ] || _make_backups_private "$3"
			case $1 in add-*) _label "$2" ;; esac
			_log_made "$@"
			return
		fi
	fi
	is_broken=1
	[ "$7" != kept ] || rm -f "$backups/$3"
	_log_dropped "$@"
}

# The log has the old modes.
_make_backups_private() { (cd "$backups" && exec chmod 600 "$@") || :; }
