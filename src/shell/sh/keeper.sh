# A login's own state folder names, for each script, the user who keeps that script's state instead.

_list_keepers() {
	for _file in "$_state"/keepers/*; do
		[ ! -f "$_file" ] || _print_record "$_file"
	done
	_mark_root_state
}

# A guest may see that root has a folder, but not into it.
_mark_root_state() { [ ! -d /var/lib/deploy ] || _mark root; }

# _name_keeper NAME RECORD
_name_keeper() { _make_state keepers && _store "$_state/keepers/$1" "$2"; }

# When a run last began to change files, as text that sorts.
_date_journals() {
	_mark_root_state
	set --
	for _file in "$_state/undo/runs" "$_state"/undo/*.*; do
		[ ! -f "$_file" ] || set -- "$@" "$_file"
	done
	[ $# -gt 0 ] || return 0
	if [ "$_bsd" ]; then stat -f %Fm "$@"; else TZ=UTC0 stat -c %y "$@"; fi | sort | tail -n 1
	_mark date
}
