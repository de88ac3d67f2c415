#!/bin/sh
# warden.sh LOG MEMORY_KB COMMAND...
#
# Runs a VM whose channel is this script's stdin and stdout, as its descriptors 3 and 4. When the VM
# ends, when stdin closes, or on SIGTERM, it ends the VM and every process that the VM started.
# Those leave their process group and may outlive their parent, so a mark in the environment finds
# them. A memory limit of 0 is none.

log=$1
memory_kb=$2
shift 2
mark="MUTARE_VM_$$=$log"

marked() {
  if [ -d /proc/self ]; then
    grep -lsF -- "$mark" /proc/[0-9]*/environ | cut -d/ -f3
  else
    ps -axEww -o pid= -o command= | MARK=$mark awk 'index($0, " " ENVIRON["MARK"]) { print $1 }'
  fi
}

sweep() {
  # shellcheck disable=SC2086
  while pids=$(marked) && [ -n "$pids" ]; do kill -KILL $pids 2>/dev/null || break; done
}

(umask 077 && set -C && : >"$log") || exit 1
exec 5<&0 4>&1 >>"$log" 2>&1

{
  exec 4>&-
  cat <&5
  sweep
  rm -f "$log"
} | {
  # This stops one huge allocation. The VM's own watch is too slow for that.
  [ "$memory_kb" = 0 ] || ulimit -d "$memory_kb" 2>/dev/null
  env "$mark" "$@" 3<&0 5<&- </dev/null
  sweep
} &

exec 4>&-
trap sweep TERM
wait
