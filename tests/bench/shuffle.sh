#!/usr/bin/env bash
# Time and memory of comm:sort and comm:reduce_by_key at 1 and 10 million entries, on 2 and 8 ranks.
# Arguments name the cases to run; the default is all.
set -euo pipefail
read -ra launcher <<<"$MPILUA_LAUNCHER"
job=tests/support/shuffle_job.lua
cases=("$@")
(($# > 0)) || mapfile -t cases < <(mpilua $job)
ulimit -v $((3 << 20))

echo '| case | entries | ranks | seconds | CPU seconds a rank | MiB a rank beyond the input |'
echo '|---|---|---|---|---|---|'
for case in "${cases[@]}"; do
  for entries in 1000000 10000000; do
    for ranks in 2 8; do
      figures=$(timeout 600 "${launcher[@]}" -n $ranks mpilua $job "$case" $entries)
      echo "| $case | $entries | $ranks | ${figures// / | } |"
    done
  done
done
