# The records in owed/, memos/ and owned/, and the list of jobs.

_is_whole_record() {
	{ IFS= read -r _line <"$1"; } 2>/dev/null && case $_line in '{'*'}') ;; *) return 1 ;; esac
}

_print_record() {
	printf %s "$1"
	_mark name
	if [ -f "$1" ]; then
		while IFS= read -r _line || [ "$_line" ]; do printf '%s\n' "$_line"; done <"$1"
	fi
	_mark "record $_remover"
}

# A dead or silent run's guarded block is about to be reverted, so nothing read before that would hold.
_await_watchdogs() {
	for _file in "$_state"/guards/*; do
		! _exists "$_file/watchdog" || _parse_claim "$(readlink "$_file/watchdog")" ||
			_refuse_until_removed "$_file/watchdog is damaged, or from a newer deploy; if that block is over" "$_file" || return
		while [ -L "$_file/run" ] && _parse_claim "$(readlink "$_file/run")" && [ "$_claim_words" != "$_run_id" ] &&
			{ ! _claimant_lives || _is_revoked "$_claim_words" || _is_silent "$_claim_words"; } &&
			_parse_claim "$(readlink "$_file/watchdog")" && _claimant_lives; do
			_mark waiting || exit
			sleep 1
		done
	done
}

# The undo logs may still say what a damaged record stood for.
_print_notified() {
	for _file in "$_state"/owed/*; do
		if [ -f "$_file" ] && ! _is_whole_record "$_file"; then
			grep -h -F '"handlers":["' "$_state"/undo/*/log 2>/dev/null
			_mark notified
			return
		fi
	done
}

_was_armed() { [ -e "$1/alive" ] || [ -e "$1/count" ] || [ -e "$1/guest" ] || [ -L "$1/result" ]; }

# Those of other runs that have no watchdog any more, and that no run has told of.
_list_past_guards() {
	for _file in "$_state"/guards/*; do
		if [ "${_file%.old}" != "$_file" ] || [ -e "$_file/told" ] || ! _was_armed "$_file"; then continue; fi
		_parse_claim "$(readlink "$_file/run")" || continue
		[ "$_claim_words" != "$_run_id" ] || continue
		[ ! -L "$_file/watchdog" ] || _parse_claim "$(readlink "$_file/watchdog")"
		_claimant_lives || _mark "guard ${_file##*/}"
	done
}

_read_owned() {
	_trust_state && _listable "$_state" && _listable "$_state/owned" || return
	for _file in "$_state"/owned/*; do
		! _exists "$_file" || _print_record "$_file"
	done
}

_read_state() {
	_trust_state && _listable "$_state" && _listable "$_state/owed" && _listable "$_state/jobs" || return
	_listable "$_state/memos" && _await_watchdogs && _read_owned || return
	_list_past_guards
	for _file in "$_state"/owed/* "$_state"/memos/*; do
		! _exists "$_file" || _print_record "$_file"
	done
	_print_notified
	for _file in "$_state"/jobs/*; do
		_listable "$_file" || return
		if _exists "$_file/job" || _exists "$_file/started"; then
			_print_record "$_file/job"
			_job_progress "${_file##*/}" || return
		fi
	done
}

# _write_records FOLDER/NAME RECORD ...: a debt never takes the place of one that is there.
_write_records() {
	_find_sync
	while [ $# -gt 0 ]; do
		_make_state "${1%/*}" || return 1
		{ [ "${1%/*}" = owed ] && _is_whole_record "$_state/$1"; } || _store "$_state/$1" "$2" || return 1
		shift 2
	done
}

# A record that only serves to tidy up must not stop a change on a full disk.
_write_if_room() { _write_records "$@" 2>/dev/null || :; }

_delete_records() (
	[ -d "$_state/owed" ] || exit 0
	cd "$_state/owed" && rm -f "$@" && _flush "$_state/owed"
)

# The record goes beside the run's backups, so that an undo can bring it back with its file.
_disown() {
	_exists "$_state/owned/$1" || return 0
	if [ -d "$_journal" ] && (umask 077 && mkdir -p "$_journal/owned") 2>/dev/null; then
		mv -f "$_state/owned/$1" "$_journal/owned/$1" 2>/dev/null
	fi
	rm -f "$_state/owned/$1" && _flush "$_state/owned"
}

# Sets _progress to new, running or over.
_find_progress() {
	_progress=new
	_exists "$1/started" || return 0
	_parse_claim "$(readlink "$1/started")" ||
		_refuse_until_removed "$1/started is damaged, or from a newer deploy; if that job is over" "$1" || return
	if [ ! -L "$1/exit" ] && _claimant_lives; then _progress=running; else _progress=over; fi
}

_job_progress() {
	_find_progress "$_state/jobs/$1" || return
	[ $_progress != over ] || _progress="over $(readlink "$_state/jobs/$1/exit")"
	_mark "progress $_progress"
}

# Renamed first, so that no half of a job is ever found.
_forget_jobs() {
	for _name; do
		_find_progress "$_state/jobs/$_name" || return
		if [ $_progress != running ] && [ -d "$_state/jobs/$_name" ]; then
			mv "$_state/jobs/$_name" "$_state/jobs/.old$_n$_name" && rm -rf "$_state"/jobs/.old* || return
			# A finished job that a power cut brought back would pass for the next run's.
			_flush "$_state/jobs" || return
		fi
	done
}
