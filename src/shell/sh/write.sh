# Replacing a file's content. The new file is made whole beside the old one, and then renamed in.

# These write the content to descriptor 7 and print its hash.
_from_text() { printf "$1" >&7 && $_sha256 <"$handle"; }
_from_file() { cat "$1" >&7 && $_sha256 <"$handle"; }
_from_stream() {
	freed=$(_make_room "$folder" "$1")
	_mark go >&3
	[ -z "$freed" ] || _mark "freed $freed" >&3
	{ tee "$handle" <&9 || echo failed; } | $_sha256
}

_hashes_to() {
	case $($_sha256 <"$1") in "$2"*) ;; *) return 1 ;; esac
}

# On an overlay, as in a container, two names of a file from the image can have different inodes.
_is_same_file() {
	[ "$1" -ef "$2" ] || { _other_sum=$($_sha256 <"$2") && _hashes_to "$1" "$_other_sum"; }
}

_is_as_planned() {
	if [ "$old" ]; then [ -f "$path" ] && [ ! -L "$path" ]; else ! _exists "$path"; fi
}

# Sets what _look_before does, and final_mode. Leaves in uid and gid only what differs from the old file's: that can
# be kept in place, where this user could not give it anew.
_look_at_old() {
	was_uid= was_gid= was_mode= links=1 lacks=
	if [ "$old" ]; then
		_look_before "$path" || return
		[ "$links" = 1 ] || _separate_backups || return
	fi
	[ "$uid" != "$was_uid" ] || uid=
	[ "$gid" != "$was_gid" ] || gid=
	final_mode=${mode:-$was_mode}
}

_keeps_owner_and_mode() { [ -z "$uid$gid" ] && [ $((0$final_mode)) = $((0$was_mode)) ]; }

# _succeed_old FILE NAME: gives it all that the old file has, and then what is asked for. setcap follows no link, so
# it needs the file's name.
_succeed_old() {
	_copy_attributes "$path" "$1"
	_keeps_owner_and_mode || _apply "$1" "$uid" "$gid" "$final_mode" || return
	[ "$uid$gid$lacks" ] || return 0
	_find_capabilities "$path"
	[ "$1" -ef "$2" ] && _restore_capabilities "$2"
}

_dress() {
	if [ -z "$old" ]; then
		_apply "$handle" "$uid" "$gid" "$mode"
	elif _keeps_owner_and_mode; then
		_succeed_old "$handle" "$staged"
	else
		# For a moment it has the old permissions, which may be wider, so it hides in a folder.
		mkdir -m 700 "$staged.d" && mv "$staged" "$staged.d/new" || return
		[ "$handle" != "$staged" ] && hidden=$handle || hidden=$staged.d/new
		_succeed_old "$hidden" "$staged.d/new" && mv "$staged.d/new" "$staged"
	fi
}

_check_dress() {
	_holds $_followed "$1" "${uid:-$was_uid}" "${gid:-$was_gid}" "$final_mode" && return
	# Only root can give a new file to the old one's owner.
	_insist $_followed "$1" "$uid" "$gid" "$mode" && in_place=1
}

_stage() {
	# Through the descriptor, nobody can swap the file for a link between two commands.
	handle=/proc/self/fd/7
	[ -f $handle ] || handle=$staged
	# A folder's default ACL overrides the umask.
	case $final_mode in '' | *[4567]) ;; *) chmod 600 "$handle" 2>/dev/null ;; esac
	case $("$@") in
	"$sum"*) ;;
	*) _refuse "the new $path is incomplete: its disk is full, or its source changed" || return ;;
	esac
	_dress && _check_dress "$handle"
} 3>&1

# $1 is a shell word in which $word stands for the new file.
_validate() {
	case $staged in *[!A-Za-z0-9_./-]*) word='"$DEPLOY_NEW_FILE"' ;; *) word=$staged ;; esac
	eval "set -- $1"
	umask "$login_umask"
	_run 'export DEPLOY_NEW_FILE="$staged"' "$1" '' ''
	[ "$_outcome" = 0 ]
}

# A link fails if something has appeared, where a rename would replace it.
_create() {
	_begin absent "$staged" || exit 1
	_is_as_planned || exit $_CONFLICT
	if ! ln -n "$staged" "$path" 2>/dev/null; then
		_is_as_planned || exit $_CONFLICT
		mv -f "$staged" "$path" || exit 1
	fi
	_record absent
	_label "$path"
}

# Adds to the file whatever was appended to ours, which is on descriptors 8 and 9.
_keep_appended() {
	case $(head -c "$now_size" <&8 | $_sha256) in "$sum"*) tail -c +$((now_size + 1)) <&9 >>"$path" ;; esac
}

# Puts the old file $1 back in the place of ours.
_back_out() { mv -f "$1" "$path" && _keep_appended; }

_rename_over() {
	if ! ln "$path" "$kept" 2>/dev/null; then
		_overwrite rename
		return
	fi
	# A flush takes a while, so the last look at the file comes after it.
	_secure "$kept" && _begin $how "$staged" || exit 1
	_hashes_to "$kept" "$old" && [ ! -L "$path" ] || exit $_CONFLICT
	_is_same_file "$path" "$kept" || exit $_CONFLICT
	mv -f "$staged" "$path" || exit 1
	# The old file has a name still, so a write that slipped in before the rename is not lost.
	if ! _hashes_to "$kept" "$old"; then
		_back_out "$kept" 8<"$path" 9<"$path"
		exit $_CONFLICT
	fi
	_record $how
}

# Whether a process has the file $1 in its memory, as a program or a library, by this name or another.
_is_mapped() {
	grep -hsF -e " $path" -e " $(stat $_itself %i "$1") " /proc/[0-9]*/maps </dev/null | {
		while read -r _ _ _ _ _ mapped; do
			[ "${mapped% (deleted)}" != "$path" ] && [ ! "$mapped" -ef "$1" ] || exit 0
		done
		exit 1
	}
}

# Whether a process has the file $1 open or runs it. Without /proc, a BSD host is taken to.
_is_open() {
	[ -z "$_bsd" ] || return 0
	for each in /proc/[0-9]*/exe /proc/[0-9]*/fd/*; do
		[ ! "$each" -ef "$1" ] || return 0
	done
	_is_mapped "$1"
}

# Whether new content in $path would be refused, or would crash a process. A script is read as it runs.
_is_running() {
	[ -z "$_bsd" ] || return 1
	case $({ true >>"$path"; } 2>&1) in *busy*) return 0 ;; esac
	if [ -x "$path" ]; then _is_open "$path"; else _is_mapped "$path"; fi
}

_stays_open() {
	for _ in 1 2 3 4 5; do
		_is_open "$1" || return 1
		_nap
	done
}

# BusyBox's ls does not mark an ACL. One that grants anything makes the group's bits wider than those of others.
_may_have_acl() {
	case $(ls -ld "$path") in ??????????+*) return 0 ;; esac
	case $(ls --help 2>&1) in *BusyBox*) [ $((0$was_mode >> 3 & ~0$was_mode & 7)) != 0 ] ;; *) return 1 ;; esac
}

# An inode that is in use must keep its content, so what cannot be copied from it is lost, unless that decides who
# may use the file.
_leave_old_inode() {
	[ "$lacks" != label ] || _refuse "$path is in use, and this user cannot give a new file its SELinux label" || exit
	[ "$lacks" != acl ] || ! _may_have_acl ||
		_refuse "$path is in use and may have an ACL, which a new file would lack; install getfacl and setfacl" || exit
	_rename_over
}

# What cannot be copied stays with the old inode, so that gets the new content. The staged file stands in for it
# meanwhile, and no reader sees a part.
_refill_old_inode() {
	inode=$staged.d/old stand_in=$staged.d/new
	if _stays_open "$path"; then
		_leave_old_inode
		return
	elif ! { mkdir -p "$staged.d" && chmod 700 "$staged.d" && ln "$path" "$inode" && ln "$staged" "$stand_in"; } 2>/dev/null; then
		_overwrite
		return
	fi
	(umask 077 && cat "$inode" >"$kept") && _secure "$kept" && _begin $how "$staged" || exit 1
	_is_as_planned && _hashes_to "$kept" "$old" && _hashes_to "$path" "$old" || exit $_CONFLICT
	trap '' HUP PIPE TERM
	mv -f "$staged" "$path" || exit 1
	if _stays_open "$inode" || ! _hashes_to "$inode" "$old"; then
		_back_out "$inode" 8<"$path" 9<"$path"
		exit $_CONFLICT
	fi
	_find_capabilities "$inode"
	[ -w "$inode" ] || chmod u+w "$inode"
	if ! { _flush "$folder" && head -c "$now_size" "$stand_in" >|"$inode" && _hashes_to "$inode" "$sum" &&
		_apply "$inode" "$uid" "$gid" "$final_mode" && _restore_capabilities "$inode" && _flush "$inode"; }; then
		cat "$kept" >|"$inode" && _apply "$inode" "$was_uid" "$was_gid" "$was_mode" &&
			{ _restore_capabilities "$inode" || :; } && _flush "$inode" && mv -f "$inode" "$path"
		_refuse "cannot write $path: its disk is full, or another program is writing it" || exit
	fi
	mv -f "$inode" "$path" || exit 1
	_hashes_to "$stand_in" "$sum" || _keep_appended 8<"$stand_in" 9<"$stand_in"
	_record $how
}

# Whether $path holds what a power cut leaves of a write of $1 in place: its beginning, or NUL bytes.
_is_part_of() {
	set -- "$1" $(($(wc -c <"$path")))
	[ $(($(tr -d '\000' <"$path" | wc -c))) != 0 ] || return 0
	[ "$2" -lt $(($(wc -c <"$1"))) ] && _hashes_to "$path" "$(head -c "$2" "$1" | $_sha256)"
}

# A write in place is not atomic, so both contents keep a name, $spare.*, until it is on the disk. If the last one was
# cut short, the old content comes back and the operation is planned again, or an edit would build on the remains.
_finish_earlier_overwrite() {
	spare=$(printf %s "$path" | $_sha256)
	spare=$folder.deploy-${spare%% *}
	set --
	for each in "$spare.old" "$spare.new"; do
		[ -L "$each" ] || [ ! -f "$each" ] || set -- "$@" "$each"
	done
	[ $# != 0 ] || return 0
	if [ $# = 2 ] && [ -O "$1" ] && ! _hashes_to "$1" "$old" && ! _hashes_to "$2" "$old" && _is_part_of "$2"; then
		cat "$1" >|"$path" && _flush "$path" && rm -f "$@" || exit 1
		exit $_CONFLICT
	fi
	rm -f "$@" 2>/dev/null
}

# _overwrite [rename]: for a bind mount, a file with other names, or one that cannot be linked to.
_overwrite() {
	_finish_earlier_overwrite
	(umask 077 && cat "$path" >"$kept") && _secure "$kept" && _begin $how "$staged" || exit 1
	_is_as_planned && _hashes_to "$kept" "$old" && _hashes_to "$path" "$old" || exit $_CONFLICT
	if ! { [ "${1-}" ] && mv -f "$staged" "$path" 2>/dev/null; }; then
		trap '' HUP PIPE TERM
		_find_capabilities "$path"
		_holds $_itself "$path" "$uid" "$gid" "$mode" || _apply "$path" "$uid" "$gid" "$final_mode" || exit 1
		{ ln -n "$kept" "$spare.old" && ln -n "$staged" "$spare.new"; } 2>/dev/null
		if ! { _flush "$kept" "$folder" && cat "$staged" >|"$path"; }; then
			_put_old_back
			exit 1
		fi
		_holds $_itself "$path" '' '' "$final_mode" || _apply "$path" '' '' "$final_mode"
		if ! { _insist $_itself "$path" "$uid" "$gid" "$mode" && _restore_capabilities "$path" && _flush "$path"; }; then
			_put_old_back
			exit 1
		fi
		rm -f "$spare.old" "$spare.new" 2>/dev/null
	fi
	_record $how
}

_put_old_back() {
	rm -f "$staged" "$spare.old" "$spare.new"
	_apply "$path" "$was_uid" "$was_gid" "$was_mode" 2>/dev/null
	_hashes_to "$path" "$old" || cat "$kept" >|"$path" || {
		mv "$kept" "$folder.deploy-rescued-$_token"
		_refuse "the old content is in $folder.deploy-rescued-$_token"
	}
	_restore_capabilities "$path"
	_flush "$path"
}

# _write SUM OLD UID GID MODE VALIDATE SOURCE...: OLD is the hash that the file must still have.
_write() {
	sum=$1 old=$2 uid=$3 gid=$4 mode=$5 check=$6 in_place=
	shift 6
	if [ "$old" ] && ! _can_write_in "$folder" && [ -w "$path" ]; then
		_find_scratch
		folder=$_scratch/ in_place=1
	fi
	[ -d "$folder" ] || _refuse "cannot write $path: its folder is missing, or out of this user's reach" || exit
	_can_write_in "$folder" || _refuse "cannot write $path: its folder is read-only, or this user lacks permission" || exit
	_take_turn "$folder"
	_is_as_planned || exit $_CONFLICT
	_look_at_old || exit 1
	[ -z "$old" ] || _can_read "$path" || _refuse "cannot read $path: Permission denied" || exit
	[ -z "$check" ] || login_umask=$(umask)
	[ -z "$final_mode" ] || umask 077
	set -C
	{ _stage "$@"; } 7>"$staged" || exit 1
	[ -z "$check" ] || _validate "$check" || exit 1
	if [ -z "$old" ]; then
		_create
	elif [ "$in_place" ]; then
		_overwrite
	elif [ "$links" != 1 ]; then
		if _is_running; then _leave_old_inode; else _overwrite; fi
	elif [ "$lacks" ]; then
		_refill_old_inode
	else
		_rename_over
	fi
}
