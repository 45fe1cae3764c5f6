#!/usr/bin/env bash
# usage: scripts/bench simulate [RANKS...]
#
# Runs mpilua on a cluster that SimGrid simulates, one rank a host, and prints each call's time and
# messages as Markdown. Without RANKS it goes from 4 to 1,024 ranks, and redraws docs/scaling.svg.
set -euo pipefail
# shellcheck source=scripts/lib/build.sh
source "$(dirname "$0")/../../scripts/lib/build.sh"

here=$root/tests/bench/simulate
ordinary=$(dirname "$MPILUA_BINARY")
folder=$ordinary/bench/simulate
hosts=4096

counts=("$@")
(($# > 0)) || counts=(4 16 64 129 256 1000 1024)
for ranks in "${counts[@]}"; do
  if ! [[ $ranks =~ ^[1-9][0-9]{0,3}$ ]] || ((ranks < 2 || ranks > hosts)); then
    fail "'$ranks' is not a number of ranks from 2 to $hosts"
  fi
done

has_command smpirun || install_packages libsimgrid-dev
(($# > 0)) || has_command gnuplot || install_packages gnuplot-nox
build "$ordinary" layers
quietly cmake -S "$here" -B "$folder" "-DLAYERS=$ordinary/src/liblayers.a"
build "$folder"

# SimGrid copies the program here for each rank, to give it global variables of its own.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Leaves the lines of calls.lua in the file RANKS.lines.
simulate() {
  say "simulating $1 ranks"
  seq -f host%g 0 $(($1 - 1)) >"$1.hosts"
  ulimit -v $((1024 * (2048 + 8 * $1)))
  timeout --foreground 3600 smpirun -np "$1" -hostfile "$1.hosts" -platform "$here/cluster.xml" \
    "--cfg=smpi/tmpdir:$scratch" --log=root.thres:warning \
    "$folder/libsimulated.so" "$here/calls.lua" >"$1.lines" </dev/null
}

# tabulate TITLE FIELD: a row for each call, and a column for each count.
tabulate() {
  awk -v title="$1" -v field="$2" -v counts="${counts[*]}" '
    field == 4 && /^MPI_/ { next }
    !($1 in rows) { names[++last] = $1 }
    { rows[$1] = rows[$1] " " $field " |" }
    END {
      rule = "|---|"
      for (n = split(counts, unused); n > 0; n--) rule = rule "--:|"
      gsub(/ /, " | ", counts)
      print "\n| " title " | " counts " |\n" rule
      for (n = 1; n <= last; n++) print "| " names[n] " |" rows[names[n]]
    }' results
}

export -f simulate say
export here folder scratch
# A failure shows in the lines: SimGrid can end with status 0 after a deadlock.
printf '%s\n' "${counts[@]}" | sort -nu |
  xargs -n 1 -P "$(nproc)" bash -c 'simulate "$@" || true' "$0"
for ranks in "${counts[@]}"; do
  [[ $(tail -n 1 "$ranks.lines") == finished ]] || fail "the simulation of $ranks ranks failed"
  sed '$d' "$ranks.lines"
done >"$folder/results"
cd "$folder"
tabulate "simulated µs, by ranks" 3
tabulate "messages from the busiest rank" 4
if (($# == 0)); then
  gnuplot "$here/plot.gnuplot" >plot.svg
  cp plot.svg "$root/docs/scaling.svg"
  say "drew docs/scaling.svg"
fi
