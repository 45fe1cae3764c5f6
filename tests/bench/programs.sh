#!/usr/bin/env bash
# Whole programs at 2 ranks, against their twins in mpi4py and NumPy, which print the same. Times
# are the best of three runs by turns: of the whole job, and without its start and its modules.
# Lines are those that are neither blank nor comments. Arguments name the programs to run.
set -euo pipefail
read -ra launcher <<<"$MPILUA_LAUNCHER"
here=$(dirname "$0")/programs
data=$(mktemp -d)
trap 'rm -rf "$data"' EXIT
export OPENBLAS_NUM_THREADS=1

mpilua - "$data" <<'END'
local mpi = require "mpilua"
mpi.uniform("int64", { 2000000, 2 }, { seed = 1, low = 0, high = 199999 })
  :save_npy(arg[1] .. "/edges.npy")
mpi.uniform("int64", 1000000, { seed = 2, low = 0, high = (1 << 30) - 1 })
  :save_npy(arg[1] .. "/keys.npy")
local centers = 1.5 * mpi.normal("float64", { 16, 8 }, { seed = 3 })
local points = centers:take(mpi.uniform("int64", 50000, { seed = 4, low = 1, high = 16 }))
points:axpby(1, mpi.normal("float64", points.shape, { seed = 5 })):save_npy(arg[1] .. "/points.npy")
END

lines() { grep -cvE '^\s*(--|#|$)' "$1"; }
least() { sort -g "$1" | head -1; }

# Adds the job's seconds to the file $1.job, and the program's to $1.
launch() {
  local start=$EPOCHREALTIME
  timeout 600 "${launcher[@]}" -n 2 "${@:2}" 2>>"$1"
  awk "BEGIN { print $EPOCHREALTIME - $start }" >>"$1.job"
}

cells() {
  awk -v ours="$(least "$1")" -v theirs="$(least "$2")" \
    'BEGIN { printf "%.3f / %.3f | %.2fx", ours, theirs, theirs / ours }'
}

compare() {
  local name=$1 program=$2 twin=$here/$1.py ours=$data/$1.lua theirs=$data/$1.py
  shift 2
  for _ in 1 2 3; do
    launch "$ours" mpilua "$here/timed.lua" "$program" "$@" >"$data/ours"
    launch "$theirs" "$MPILUA_PYTHON" "$here/timed.py" "$twin" "$@" >"$data/theirs"
    diff "$data/ours" "$data/theirs"
  done
  echo "| $name | $(cells "$ours.job" "$theirs.job") | $(cells "$ours" "$theirs") |" \
    "$(lines "$program") / $(lines "$twin") |"
}

names=("$@")
(($# > 0)) || names=(pagerank bucket_sort kmeans)
echo '| mpilua / mpi4py | job, s | speed | without its start, s | speed | lines |'
echo '|---|--:|--:|--:|--:|--:|'
for name in "${names[@]}"; do
  case $name in
    pagerank) compare pagerank examples/pagerank.lua "$data/edges.npy" ;;
    bucket_sort) compare bucket_sort "$here/bucket_sort.lua" "$data/keys.npy" ;;
    kmeans) compare kmeans examples/kmeans.lua "$data/points.npy" 16 ;;
    *) echo "no program $name" >&2 && exit 2 ;;
  esac
done
