#!/usr/bin/env bash
# comm:map and comm:pool against mpi4py.futures, all with their defaults, on 100,000 trivial tasks.
set -euo pipefail
read -ra launcher <<<"$MPILUA_LAUNCHER"
here=$(dirname "$0")/map_rate

launch() {
  timeout 600 "${launcher[@]}" -n "$ranks" "$@"
}

echo '| ranks | map, s | with a checkpoint, s | isolate, µs a task | pool, s | mpi4py.futures, s | map ratio | pool ratio |'
echo '|---|---|---|---|---|---|---|---|'
for ranks in 2 8; do
  ours="$(launch mpilua "$here/map.lua") $(launch mpilua "$here/pool.lua")"
  theirs=$(launch "$MPILUA_PYTHON" -m mpi4py.futures "$here/map.py")
  awk '{ printf "| %d | %.3f | %.3f | %.0f | %.3f | %.2f | %.0fx | %.0fx |\n",
         $1, $2, $3, $4, $5, $6, $6 / $2, $6 / $5 }' <<<"$ranks $ours $theirs"
done
