#!/usr/bin/env bash
# comm:map against mpi4py.futures, both with their defaults, on 100,000 trivial tasks.
set -euo pipefail
read -ra launcher <<<"$MPILUA_LAUNCHER"
here=$(dirname "$0")/map_rate

echo '| ranks | mpilua, s | with a checkpoint, s | mpi4py.futures, s | ratio |'
echo '|---|---|---|---|---|'
for ranks in 2 8; do
  read -r ours recorded < <(timeout 600 "${launcher[@]}" -n "$ranks" mpilua "$here/map.lua")
  theirs=$(timeout 600 "${launcher[@]}" -n "$ranks" "$MPILUA_PYTHON" -m mpi4py.futures "$here/map.py")
  awk -v ranks="$ranks" -v ours="$ours" -v recorded="$recorded" -v theirs="$theirs" 'BEGIN {
    printf "| %d | %.3f | %.3f | %.2f | %.0fx |\n", ranks, ours, recorded, theirs, theirs / ours }'
done
