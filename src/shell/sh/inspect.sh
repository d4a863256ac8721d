# Reading paths in bulk. Paths are absolute and hold no "//", so that can start a record.

if [ "$_bsd" ]; then
	_stat='stat -f //%Xp:%u:%g:%z:%m:%d:%i:%l:%Su:%Sg:%N'
	_stat_ids=$_stat
else
	_stat='stat -c //%f:%u:%g:%s:%Y:%d:%i:%h:%U:%G:%n'
	_stat_ids='stat -c //%f:%u:%g:%s:%Y:%d:%i:%h:%u:%g:%n'
fi

# The stat and sha256sum of uutils print this for a byte of a name that is not UTF-8. The shell then prints the names.
_garbled='�'
_not_ascii='*[! -~]*'
_stat_each='for _path; do _record=$(${_stat%??} "$_path") && printf "%s%s\n" "$_record" "$_path"; done'

# Runs a command that uses $_stat_ids. Looking up names is most of stat's work, so that is done for
# one file of each owner.
_with_names() {
	_records=$("$@"; echo .)
	{
		printf '%s\n' "$_records" | sort -t : -u -k 2,3 | while IFS=: read -r _ _ _ _ _ _ _ _ _ _ _sample; do
			case $_sample in /*) $_stat "$_sample" ;; esac
		done
	} 2>/dev/null
	_mark owners
	printf %s "${_records%.}"
}

# What needs a process for each path. It is text, since find runs it too, in a new shell.
_one_by_one='for _path; do
	if [ -L "$_path" ]; then
		printf "%s%s:name\n" "$_path" "$_n"
		readlink "$_path" && _tag=link || _tag=unreadable
	elif [ -f "$_path" ] && [ "$_detail" != stat ]; then
		printf "%s%s:name\n" "$_path" "$_n"
		_tag=$_detail
		case $_detail in
		sum) $_sha256 <"$_path" ;;
		*) head -c "$_largest" "$_path" ;;
		esac || _tag=unreadable
	else
		continue
	fi 2>&1
	printf "%s:%s\n" "$_n" $_tag
done'

_single() { eval "$_one_by_one"; }

# _contents FILE...: small ones are read by one process. head puts each file's name before it, and no content can hold
# that name, since it starts with $_root, a random way to spell "/".
_contents() {
	_detail=content _room=$_largest _small= _sizes=
	[ $# -lt 3 ] || [ "$_bsd" ] || _sizes=$(stat -c %s "$@" 2>/dev/null) || _sizes=
	for _size in $_sizes; do
		if [ "$_size" -le $_room ]; then _small="$_small $_root$1" _room=$((_room - _size)); else _single "$1"; fi
		shift
	done
	if [ -z "$_small" ]; then
		_single "$@"
	elif head -c "$_largest" $_small /dev/null 2>/dev/null; then
		_mark "contents $_root"
	else
		_mark incomplete
		for _each in $_small; do _single "${_each#"$_root"}"; done
	fi
}

# _details STATS SUMS PATH...: the first STATS paths need only a link's target, the next SUMS a
# hash, and the rest their content.
_details() {
	_stats=$1 _sums=$(($1 + $2)) _index=0 _batch= _latest= _plain=
	shift 2
	for _each; do
		_index=$((_index + 1))
		if [ $_index -le "$_stats" ]; then
			_detail=stat
		elif [ $_index -gt $_sums ]; then
			_detail=content
			case $_each in
			*[!A-Za-z0-9_./+,@-]*) ;;
			*) if _is_file "$_each"; then
				_plain="$_plain $_each"
				continue
			fi ;;
			esac
		else
			_detail=sum
			# BusyBox prints a newline in a name as it is, and a FIFO would hang.
			# shellcheck disable=SC2254 # It is a pattern.
			case $_each in
			$_odd) ;;
			*) if [ -f "$_each" ] && [ ! -L "$_each" ]; then
				# Each addition copies the whole text, so the long one grows seldom.
				_latest="$_latest \"\${$_index}\""
				case $_index in *0) _batch=$_batch$_latest _latest= ;; esac
				continue
			fi ;;
			esac
		fi
		_single "$_each"
	done
	[ -z "$_batch$_latest" ] || eval "$_sha256 $_batch$_latest 2>&1"
	_mark sums
	_contents $_plain
}

_inspect() {
	_counts="$1 $2"
	shift 2
	_odd="*$_newline*"
	case $* in *[!\ -~]*) case $($_stat_ids "$@" 2>/dev/null) in *"$_garbled"*) _odd=$_not_ascii ;; esac ;; esac
	if [ "$_odd" = "$_not_ascii" ]; then
		eval "$_stat_each"
	elif [ $# -gt 200 ]; then
		_with_names $_stat_ids "$@"
	else
		$_stat "$@"
	fi
	_mark_both stat
	_details $_counts "$@"
}

# _tree DETAIL FOLDER
_tree() {
	if [ -L "$2" ] || [ ! -d "$2" ]; then
		:
	elif _has find; then
		_find_below "$@"
	else
		_walk_below "$@"
	fi
	_mark_both tree
}

_find_below() {
	_with_names find "$2" -mindepth 1 -exec $_stat_ids {} +
	_odd="*$_newline*"
	case $_records in *"$_garbled"*)
		_mark garbled
		_odd=$_not_ascii
		_with_names find "$2" -mindepth 1 ! -path "$_odd" -exec $_stat_ids {} +
		_stat=$_stat find "$2" -mindepth 1 -path "$_odd" -exec sh -c "$_stat_each" sh {} +
		;;
	esac
	_mark below
	case $1 in
	stat) _odd=// ;;
	sum)
		find "$2" -type f ! -path "$_odd" -exec $_sha256 {} + 2>&1
		_mark sums
		;;
	content) _odd='*' ;;
	esac
	_n=$_n _detail=$1 _sha256=$_sha256 _largest=$_largest \
		find "$2" \( -type l -o -type f -path "$_odd" \) -exec sh -c "$_one_by_one" sh {} + 2>/dev/null
}

_walk_below() (
	detail=$1 folder=${2%/} _odd="*$_newline*"
	_can_read "$2/." || _refuse "$2: Permission denied" || exit
	set -- "$folder"/* "$folder"/.[!.]* "$folder"/..?*
	$_stat "$@"
	_mark below
	case $detail in
	stat) _details $# 0 "$@" ;;
	sum) _details 0 $# "$@" ;;
	content) _details 0 0 "$@" ;;
	esac
	for folder; do
		[ -L "$folder" ] || [ ! -d "$folder" ] || _walk_below "$detail" "$folder"
	done
)

# _fetch FILE FOLDER...: the folders above it decide, with its mode, whether the copy is private.
_fetch() {
	[ -f "$1" ] || _refuse "$1 is not a regular file that this user can reach" || return
	stat -L ${_stat#stat } "$@"
	_mark go
	cat "$1" || return 1
}
