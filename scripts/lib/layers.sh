# shellcheck shell=bash
# Checks the includes under src/ against the layers of docs/architecture.md. A module is a source file
# with its header; the parts of the encoder count as one, and so do those of the decoder.

layers='base core/support core/transport core/comm core/coll vector array codec operator text workflow
  binding launch prompt host'
layers_without_mpi='vector array codec operator text workflow'

# Prints "FILE HEADER" for each include of the project's own, with paths below that folder.
list_includes() {
  (cd "$1" && grep -r --include='*.[ch]' -oE '^#include "[^"]+/[^"]+"' .) |
    sed -E 's|^\./([^:]*):#include "(.*)"|\1 \2|'
}

find_includes_that_point_up() {
  awk -v layers="${layers//$'\n'/ }" -v without_mpi=" $layers_without_mpi " '
    BEGIN { count = split(layers, layer, " ") }
    function level(path, i) {
      for (i = count; i > 0 && index(path, layer[i] "/") != 1; i--) continue
      return i
    }
    !level($1) { print $1 " is in no layer"; next }
    level($2) > level($1) || ($2 ~ /^core\// && index(without_mpi, " " layer[level($1)] " ")) {
      print $1 " must not include " $2
    }'
}

find_cycles() {
  sed -E 's/\.[ch]\b//g; s#(codec/(en|de)coder)_[a-z_]+#\1#g' | { tsort >/dev/null; } 2>&1 |
    sed 's/^tsort: -: input contains a loop:/these modules form a cycle:/; s/^tsort: /  /'
}

# check_layers FOLDER
check_layers() {
  local includes findings
  includes=$(list_includes "$1")
  findings=$(find_includes_that_point_up <<<"$includes" && find_cycles <<<"$includes") || true
  [[ -z $findings ]] || { echo "$findings" && false; }
}
