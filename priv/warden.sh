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

# Each process with its parent.
family() {
  if [ -d /proc/self ]; then
    cat /proc/[0-9]*/stat 2>/dev/null | sed 's/ (.*) [^ ]* \([0-9]*\) .*/ \1/'
  else
    ps -ax -o pid= -o ppid=
  fi
}

# A child that clears its environment has no mark, but it has a marked ancestor.
with_descendants() {
  family | ROOTS=$1 awk '
    { parent[$1] = $2 }
    END {
      n = split(ENVIRON["ROOTS"], roots)
      for (i = 1; i <= n; i++) ours[roots[i]] = 1
      for (pid in parent) {
        for (up = pid; up in parent && !(up in ours); up = parent[up]);
        if (up in ours) print pid
      }
    }'
}

sweep() {
  rounds=0
  while pids=$(marked) && [ -n "$pids" ] && [ $((rounds += 1)) -le 50 ]; do
    # shellcheck disable=SC2046
    kill -KILL $(with_descendants "$pids") 2>/dev/null
  done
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
