# shellcheck shell=bash
# Runs test programs side by side, each with a time-out, and adds up their results.
# The caller sets `logs` (an empty folder), `jobs` (how many at once) and `time_limit` (seconds).
: "${logs:?}" "${jobs:?}" "${time_limit:?}"

# Prints "passed failed skipped" from the output of busted or cmocka. Every rank prints cmocka's
# lines, so each counts once. Output without a report, as after a stray exit(0), is a failure.
count_results() {
  awk '
    /^[0-9]+ success(es)? \/ [0-9]+ failures? \/ [0-9]+ errors? \/ [0-9]+ pending/ {
      passed = $1; failed = $4 + $7; skipped = $10; has_report = 1
    }
    /^\[ +OK \] / && !seen[$0]++ { passed++ }
    /^\[  FAILED  \] [A-Za-z_][A-Za-z0-9_]*$/ && !seen[$0]++ { failed++ }
    /^\[  SKIPPED \] [A-Za-z_][A-Za-z0-9_]*$/ && !seen[$0]++ { skipped++ }
    END { print passed + 0, failed + !(has_report || passed || failed || skipped), skipped + 0 }' "$1"
}

# run_now LOG TITLE COMMAND...
run_now() {
  local log=$1 title=$2 started=$SECONDS status=0 passed failed skipped
  timeout -k 5 "$time_limit" "${@:3}" </dev/null >"$log" 2>&1 &
  # shellcheck disable=SC2064 # the process is meant to be named now
  trap "kill $! 2>/dev/null; exit 1" TERM
  wait $! || status=$?
  read -r passed failed skipped < <(count_results "$log")
  if ((status == 0 && failed == 0)); then
    printf 'ok    %4d s %5d  %s\n' $((SECONDS - started)) "$passed" "$title"
  else
    ((failed > 0)) || failed=1
    ((status != 124)) || echo "no end after $time_limit seconds" >>"$log"
    printf 'FAIL  %4d s %5d  %s (exit status %d)\n%s\n' $((SECONDS - started)) "$passed" "$title" \
      "$status" "$(sed 's/\x00//g; s/^/    /' "$log")"
  fi
  echo "$passed $failed $skipped" >"$log.counts"
}

started_runs=0

# start_run TITLE COMMAND...
start_run() {
  while (($(jobs -pr | wc -l) >= jobs)); do wait -n || true; done
  started_runs=$((started_runs + 1))
  run_now "$logs/$started_runs" "$@" &
}

stop_runs() {
  jobs -pr | xargs -r kill 2>/dev/null || true
  wait
}

# Prints the totals. Fails if a test failed, a run left no result, or nothing passed.
finish_runs() {
  wait
  find "$logs" -name '*.counts' -exec cat {} + | awk -v started="$started_runs" '
    { passed += $1; failed += $2; skipped += $3 }
    END {
      failed += started - NR
      printf "%d passed, %d failed%s\n", passed, failed, skipped ? ", " skipped " skipped" : ""
      exit failed > 0 || passed == 0
    }'
}
