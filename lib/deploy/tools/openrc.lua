-- Shell text that defines `control`, which is rc-service for the service "$name". Debian's OpenRC does not notice that
-- a daemon has died, so its pid file is checked too; only root is sure to see every process.
return [[control() {
  rc-service "$name" "$@" || return
  [ "$1" = status ] && [ "$(id -u)" = 0 ] || return 0
  pid=$(cat "$(cat "/run/openrc/options/$name/pidfile" 2>/dev/null)" 2>/dev/null)
  case $pid in '' | *[!0-9]*) ;; *) [ -d "/proc/$pid" ] || return 32;; esac
}]]
