# A login's own state folder names, for each script, the user who keeps that script's state instead.

_list_keepers() {
	for _file in "$_state"/keepers/*; do
		[ ! -f "$_file" ] || _print_record "$_file"
	done
}

# _name_keeper NAME RECORD
_name_keeper() { _make_state keepers && _store "$_state/keepers/$1" "$2"; }

# When a run last began to change files, as text that sorts. A guest may see that root has a folder, but not into it.
_date_journals() {
	[ ! -d /var/lib/deploy ] || _mark root
	[ -f "$_state/undo/runs" ] || return 0
	if [ "$_bsd" ]; then stat -f %Fm "$_state/undo/runs"; else TZ=UTC0 stat -c %y "$_state/undo/runs"; fi
	_mark date
}
