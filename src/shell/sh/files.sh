# File actions other than writing. Each runs in a subshell, with its path in $path.

if [ "$_bsd" ]; then
	_measure() { stat "$1" '%u %g %Mp%Lp %l %z' "$2"; }
	_itself=-f _followed=-Lf _mode_and_name='%Mp%Lp %N'
else
	_measure() { stat "$1" '%u %g %a %h %s' "$2"; }
	_itself=-c _followed=-Lc _mode_and_name='%a %n'
fi
_swept=

# Sets was (owner, group and mode), its three parts, links and size.
_look_before() {
	set -- $(_measure $_itself "$1")
	[ $# = 5 ] || return 1
	was_uid=$1 was_gid=$2 was_mode=$3 links=$4 size=$5 was=$1:$2:$3
}

# _holds HOW FILE UID GID MODE: whether FILE has those that are not empty. Sets now and now_size.
_holds() {
	set -- "$3" "$4" "$5" $(_measure "$1" "$2")
	[ $# = 8 ] || return 1
	now=$4:$5:$6 now_size=$8
	[ "${1:-$4}" = "$4" ] && [ "${2:-$5}" = "$5" ] && [ $((0${3:-$6})) = $((0$6)) ]
}

# _apply FILE UID GID MODE [-h]. chown drops setuid, so it goes first. With fewer than five digits,
# GNU chmod would keep a folder's setgid.
_apply() {
	# For an id that is not given, BusyBox's chown takes that of a link, which a descriptor's name is.
	case $_gnu_cp:$1:$2:$3 in :/proc/self/fd/?::?* | :/proc/self/fd/?:?*:)
		_ids=$(stat -Lc %u:%g "$1") || return 1
		set -- "$1" "${2:-${_ids%:*}}" "${3:-${_ids#*:}}" "$4"
		;;
	esac
	[ -z "$2$3" ] || chown ${5-} "$2${3:+:$3}" "$1" || return 1
	[ -z "$4" ] || chmod "0000$4" "$1" || return 1
}

# _insist HOW FILE UID GID MODE: some file systems accept chown and chmod, and ignore them.
_insist() {
	_holds "$@" || _refuse "$path did not take owner:group:mode ${3:--}:${4:--}:${5:--}, and has ${now-none}"
}

# _adjust FILE UID GID MODE, once _look_before has seen it: it keeps the setuid, setgid and capabilities that chown clears.
_adjust() {
	capabilities=
	if [ "${2:-$was_uid}:${3:-$was_gid}" = "$was_uid:$was_gid" ]; then
		set -- "$1" '' '' "$4"
	else
		_find_capabilities "$1"
		case $was_mode in [1-7]???) [ -L "$1" ] || set -- "$1" "$2" "$3" "${4:-$was_mode}" ;; esac
	fi
	_apply "$@" -h && _restore_capabilities "$1"
}

# Removes what the writer of a claim that was taken over left behind. That of a bulk is in the folder which the claim
# names after its token, and lists the other folders that it worked in. Sets _littered to those.
_clear_litter() {
	_littered=
	_parse_claim "$_holder" || return 0
	case $_claim_words in ????????????????????????????????/*) set -- "/${_claim_words#*/}" ;; esac
	_claim_words=${_claim_words%%/*}
	case $_claim_words in '' | *[!0-9a-f]*) return 0 ;; esac
	set -- "${1%/*}/.deploy-$_claim_words"
	! _is_file "$1/folders" || _littered=$(cat "$1/folders")
	rm -rf "$1"*
}

_sweep() {
	[ "$_swept" != "$1" ] || return 0
	_swept=$1
	for _file in "$1".deploy-*.turn; do
		if [ -L "$_file" ] && _claim "$_file" 0; then
			_clear_litter "$_file"
			rm -f "$_file"
			[ -z "$_littered" ] || printf '%s\n' "$_littered" | while IFS= read -r _other; do
				rmdir "$_other".deploy-*.new
				_sweep "$_other"
			done
		fi
	done 2>/dev/null
}

# _take_turn FOLDER: waits until no other deploy is replacing $path, and names the temporary files.
_take_turn() {
	turn=$1.deploy-$_name.turn staged=$1.deploy-$_token$_suffix kept=$1.deploy-$_token-old waits=0
	until _claim "$turn" "$_token"; do
		# Where no symlink can be made, as on FAT, there are no turns.
		[ $? = "$_HELD" ] || {
			turn=$staged
			break
		}
		waits=$((waits + 1))
		[ $waits -lt 100 ] || exit $_CONFLICT
		_nap
	done
	trap '_drop_unmade; rm -rf "$staged" "$staged.d" "$kept" "$turn"' EXIT
	_clear_litter "$turn"
}

# _file ACTION PATH NAME TOKEN SUFFIX ENTRY ARGUMENT...: NAME stands for the path, TOKEN and SUFFIX
# name this request's temporary file, and ENTRY is for the journal.
_file() {
	_find_sync
	_sweep "${2%/*}/"
	(
		action=$1 path=$2 _name=$3 _token=$4 _suffix=$5 entry=$6 folder=${2%/*}/ was=- now=- size=0 old= begun= secured=
		shift 6
		trap _drop_unmade EXIT
		trap _leave_begun HUP PIPE TERM
		"$action" "$@"
	) && _flush_action "$1" "$2"
}

# _flush_action ACTION PATH: once its temporary files have gone, so that no power cut brings them back.
_flush_action() {
	case $1 in
	_make_directory) _flush "$2" "${2%/*}/" ;;
	_set_attributes | _touch)
		if [ ! -L "$2" ] && { [ -f "$2" ] || [ -d "$2" ]; }; then _flush "$2" "${2%/*}/"; else _flush_trees "${2%/*}/"; fi
		;;
	*) _flush "${2%/*}/" ;;
	esac
}

_make_directory() {
	if [ -d "$path" ] && [ ! -L "$path" ]; then
		_set_attributes "$@"
		exit
	fi
	! _exists "$path" || exit $_CONFLICT
	_begin absent || exit 1
	if ! mkdir ${3:+-m 700} "$path"; then
		# Someone else may have made it just now.
		! _exists "$path" || exit $_CONFLICT
		exit 1
	fi
	if ! { _apply "$path" "$@" -h && _insist $_itself "$path" "$@"; }; then
		rmdir "$path"
		exit 1
	fi
	_record absent
	_label "$path"
}

_set_attributes() {
	_exists "$path" || exit $_CONFLICT
	[ ! -L "$path" ] || [ -z "$3" ] || exit $_CONFLICT
	_look_before "$path" || exit 1
	_begin same || exit 1
	_adjust "$path" "$@" && _insist $_itself "$path" "$@"
	set -- $?
	[ "$now" = "$was" ] || [ "$now" = - ] || _record same
	exit "$1"
}

# Gives what is at $path a second name, $kept. Sets how, for the journal.
_set_aside() {
	how=absent
	_exists "$path" || return 0
	_look_before "$path" || exit 1
	if { { [ ! -L "$path" ] && ln "$path" "$kept"; } || cp -Pp "$path" "$kept"; } 2>/dev/null; then
		_secure "$kept"
	else
		how=waived
		[ -z "$entry" ] || [ "$_waived" ] || _no_backup "$path" "it cannot be copied"
	fi || exit 1
}

# _swap_in [FILE]: puts $staged in the place of a link or file, once FILE is flushed. A plain mv would go into a
# linked folder, and BusyBox's refuses a link that is part of a loop.
_swap_in() {
	_set_aside
	_begin $how "$@" || exit 1
	if [ -d "$path" ] || { [ -L "$path" ] && [ ! -e "$path" ]; }; then
		mv -fT "$staged" "$path" 2>/dev/null || mv -fh "$staged" "$path" 2>/dev/null ||
			{ rm -f "$path" && mv -f "$staged" "$path"; }
	else
		mv -f "$staged" "$path"
	fi || exit 1
	_record $how
}

# _symlink TARGET UID GID
_symlink() {
	_take_turn "$folder"
	[ -L "$path" ] || [ ! -e "$path" ] || exit $_CONFLICT
	ln -sn -- "$1" "$staged" && _apply "$staged" "$2" "$3" '' -h && _insist $_itself "$staged" "$2" "$3" '' || exit 1
	_swap_in
	_label "$path"
}

_hard_link() {
	_take_turn "$folder"
	[ -L "$path" ] || [ ! -d "$path" ] || exit $_CONFLICT
	[ -L "$path" ] || [ ! "$path" -ef "$1" ] || exit 0
	ln -n -- "$1" "$staged" && _insist $_itself "$staged" '' '' '' || exit 1
	if [ -L "$staged" ]; then _swap_in; else _swap_in "$staged"; fi
}

# _touch [TIME]
_touch() {
	[ ! -L "$path" ] || exit $_CONFLICT
	[ -e "$path" ] && how= || how=absent
	[ -z "$how" ] || _begin $how || exit 1
	TZ=UTC0 touch ${1:+-t "$1"} "$path" || exit 1
	[ -z "$how" ] || { _holds $_itself "$path" '' '' '' && _record $how; } || :
	[ -z "$how" ] || _label "$path"
}

# Sets listed to the path with the kernel's escapes.
_list_as_mounts_do() {
	listed= rest=$1
	while [ "$rest" ]; do
		case $rest in
		\\*) listed=$listed'\134' ;;
		' '*) listed=$listed'\040' ;;
		'	'*) listed=$listed'\011' ;;
		"$_newline"*) listed=$listed'\012' ;;
		*) listed=$listed${rest%"${rest#?}"} ;;
		esac
		rest=${rest#?}
	done
}

# rm would empty a file system that is mounted at or below the folder, and only then fail.
_holds_a_mount() {
	[ -d "$path" ] && [ ! -L "$path" ] && [ -r /proc/self/mounts ] || return 1
	_list_as_mounts_do "$path"
	while read -r _ point _; do
		case $point/ in "$listed"/*) return 0 ;; esac
	done </proc/self/mounts
	return 1
}

_remove() {
	_exists "$path" || exit 0
	! _holds_a_mount || _refuse "$path is not removed, because $point is mounted; unmount that first" || exit
	_look_before "$path" || exit 1
	_keep_removed || exit 1
	# A part may be gone when rm fails, so the backup stays.
	[ $how != kept ] || begun= secured=
	rm -rf "$path" || exit 1
	_record $how
}

_remove_empty() { rmdir "$path" || exit $_CONFLICT; }

# _move TO ENTRY: ENTRY is for a file that this replaces.
_move() {
	_exists "$path" && [ ! -d "$1" ] || exit $_CONFLICT
	if [ -L "$path" ]; then _begin moved; else _begin moved "$path"; fi || exit 1
	_crosses_devices "$folder" "${1%/*}/" && copies=1 || copies=
	_is_file "$1" && _is_file "$path" && succeeds=1 || succeeds=
	(_move_to "$path" "$@") || exit
	[ -z "$copies" ] || { _flush "${1%/*}/" && rm -rf "$path"; } || exit
	_look_before "$1" && now=$was
	_record moved
	{ [ "$succeeds" ] || _label -R "$1"; } && _flush "${1%/*}/"
}

# Gives the file $1 the label, extended attributes and any ACL of the one at $path. Its owner and mode stay.
_take_over_attributes() {
	_look_before "$1" || return
	if [ "$_gnu_cp" ]; then
		cp --attributes-only --preserve=xattr "$path" "$1"
		case $(ls -ld "$path") in ??????????+*) cp --attributes-only --preserve=mode "$path" "$1" ;; esac
	else
		_copy_extended "$path" "$1"
		[ -z "$(getfacl -s "$path")" ] || _copy_acl "$path" "$1"
	fi 2>/dev/null
	_holds $_itself "$1" '' '' "$was_mode" || _apply "$1" '' '' "$was_mode" || return
	_copy_label "$path" "$1" 2>/dev/null || _refuse "this user cannot give the new $path its SELinux label"
}

# _move_to FROM TO ENTRY. Between file systems mv is a copy, which a full disk or a power cut would leave half done.
_move_to() {
	path=$2 entry=$3 begun= moved=$1
	trap _leave_begun HUP PIPE TERM
	_take_turn "${path%/*}/"
	if [ "$copies" ]; then
		moved=$staged
		_copy_whole "$1" "$staged" && _flush_copy "$staged" && _still_locked || exit 1
	fi
	if _exists "$path"; then
		[ ! -d "$path" ] || exit $_CONFLICT
		_set_aside
		_begin $how && { [ -z "$succeeds" ] || (_take_over_attributes "$moved"); } && mv -f "$moved" "$path" || exit 1
		_record $how
	else
		mv -f "$moved" "$path" || exit 1
	fi
}

_flush_copy() {
	if _is_file "$1"; then _flush "$1"; else _flush_trees "${1%/*}/"; fi
}

# _put_back BACKUP UID GID MODE: where nothing is. A copy lacks a group that this user cannot give, and whatever this
# cp leaves out. Then the backup itself goes back, and the copy takes its place.
_put_back() {
	_take_turn "$folder"
	backup=$1
	shift
	_copy_whole "$backup" "$staged" && _look_before "$staged" || exit 1
	back=$staged
	if ! { _adjust "$staged" "$@" && [ "$_gnu_cp" ]; } && [ -w "$backup" ] && ! _crosses_devices "$folder" "${backup%/*}/"; then
		back=$backup
		_look_before "$back" && _adjust "$back" "$@" || exit 1
	fi
	_insist $_itself "$back" "$@" && _flush_copy "$staged" && _still_locked || exit 1
	! _exists "$path" || exit $_CONFLICT
	mv "$back" "$path" || exit 1
	[ "$back" = "$staged" ] || { mv "$staged" "$backup" && _flush "${backup%/*}/"; }
}
