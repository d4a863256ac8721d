# The kernel's packet rules as they were before a guarded block's first firewall command, in $_guard/rules.

# _iptables_rules PROGRAM: without counters, dates, and tables that are as good as absent.
_iptables_rules() {
	"$1-save" | sed -e '/^#/d' -e 's/ \[[0-9]*:[0-9]*\]$//' | {
		table='' lines='' is_used=''
		while IFS= read -r line; do
			case $line in
			\**) table=$line lines='' is_used='' ;;
			COMMIT) [ -z "$is_used" ] || printf '%s\n%sCOMMIT\n' "$table" "$lines" ;;
			:*' ACCEPT') lines=$lines$line$_newline ;;
			*) lines=$lines$line$_newline is_used=1 ;;
			esac
		done
	}
}

# firewalld has taken its own changes back by now, and a load would change the handles by which it knows its rules.
_spare_firewalld() {
	[ -f "$_guard/rules/nft" ] && grep -qs firewall-cmd "$_guard"/*.revert* || return 0
	spared='inet firewalld'
	sed "/^table $spared {/,/^}/d" "$_guard/rules/nft" >"$_guard/rules/new" && mv "$_guard/rules/new" "$_guard/rules/nft"
}

# nft cannot load all that iptables has put into a table, so such tables are left to iptables.
_nft_tables() {
	nft list tables | while read -r _ family table; do
		[ "$family $table" != "${spared-}" ] || continue
		case $family in ip) saver=iptables-save ;; ip6) saver=ip6tables-save ;; *) saver=false ;; esac
		if ! { nft list table "$family" "$table" | grep -Eq 'chain (INPUT|OUTPUT|FORWARD|PREROUTING|POSTROUTING) ' &&
			$saver | grep -qxF "*$table"; }; then
			echo "$family $table"
		fi
	done
}

_nft_rules() {
	_nft_tables | while read -r family table; do nft -s list table "$family" "$table"; done
}

_rules_of() {
	if [ "$1" = nft ]; then _nft_rules; else _iptables_rules "$1"; fi
}

_record_firewall() {
	[ ! -d "$_guard/rules" ] || return 0
	mkdir "$_guard/rules" || return
	for program in iptables ip6tables nft; do
		if [ $program = nft ]; then nft list tables; else $program-save; fi >/dev/null 2>&1 || continue
		_rules_of $program >"$_guard/rules/new" 2>/dev/null && mv "$_guard/rules/new" "$_guard/rules/$program" || return
	done
}

# iptables-restore leaves alone a table that its input does not name.
_load_iptables() {
	{
		"$1-save" | while read -r first policy _; do
			case $first in \**) grep -qxF "$first" "$_guard/rules/$1" && is_new='' || is_new=1 ;; esac
			case $is_new:$first:$policy in
			1:\** | 1:COMMIT:) printf '%s\n' "$first" ;;
			1::*:ACCEPT | 1::*:DROP) printf '%s ACCEPT\n' "$first" ;;
			esac
		done
		cat "$_guard/rules/$1"
	} >"$_guard/rules/new" && "$1-restore" <"$_guard/rules/new"
}

_load_nft() {
	{ _nft_tables | sed 's/^/delete table /' && cat "$_guard/rules/nft"; } >"$_guard/rules/new" && nft -f "$_guard/rules/new"
}

_load_rules() {
	if [ "$1" = nft ]; then _load_nft; else _load_iptables "$1"; fi
}

# Prints a line of the watchdog's report for each kind of rule that `revert` did not put back.
_restore_firewall() {
	_spare_firewalld
	for program in nft iptables ip6tables; do
		[ -f "$_guard/rules/$program" ] || continue
		[ "$(_rules_of $program)" != "$(cat "$_guard/rules/$program")" ] || continue
		if _load_rules $program >"$_guard/said" 2>&1; then
			echo "rules $program"
		else
			printf 'norules %s (%s)\n' $program "$(head -n 1 "$_guard/said")"
		fi
	done
}
