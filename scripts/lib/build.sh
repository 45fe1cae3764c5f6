# shellcheck shell=bash
# Configures and builds with CMake. Sourcing it sets `root`, the checkout. It reads:
#   MPILUA_MPI            the folder that an MPI is installed in; by default, the one on the PATH
#   MPILUA_CMAKE_OPTIONS  more words for cmake

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=scripts/lib/packages.sh
source "$root/scripts/lib/packages.sh"
enter_environment

# Prints the comment that opens the running script.
show_help() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

bad_usage() {
  say "$*; try --help"
  exit 2
}

required_packages=(gcc libc6-dev make cmake mpich libmpich-dev liblua5.4-dev)
optional_packages=(libedit-dev libarchive-dev zlib1g-dev libopenblas-dev)

# Takes the packages that the caller needs besides, so that there is one installation.
need_build_tools() { need_packages "${required_packages[@]}" "${optional_packages[@]}" "$@"; }

# cached FOLDER NAME: prints a variable of CMake's cache.
cached() { sed -n "s/^$2:[A-Z]*=//p" "$1/CMakeCache.txt"; }

# configure FOLDER [CMAKE_OPTION...]
configure() {
  local folder=$1 options
  read -ra options <<<"${MPILUA_CMAKE_OPTIONS-}"
  options+=("${@:2}")
  if [[ -n ${MPILUA_MPI-} ]]; then
    [[ -x $MPILUA_MPI/bin/mpicc ]] || fail "there is no $MPILUA_MPI/bin/mpicc"
    local programs
    programs=$(cd "$MPILUA_MPI/bin" && pwd)
    # CMake would keep the first MPI's libraries, and pair them with the second one's launcher.
    [[ ! -f $folder/CMakeCache.txt || $(cached "$folder" MPI_C_COMPILER) == "$programs/mpicc" ]] ||
      fail "$folder was built with another MPI; remove it, or use another folder"
    options+=("-DMPI_C_COMPILER=$programs/mpicc" "-DMPIEXEC_EXECUTABLE=$programs/mpiexec")
    # The wrappers name the compiler that they were built with, which need not be here.
    export MPICH_CC=${CC:-cc} OMPI_CC=${CC:-cc}
  fi
  if [[ ! -f $folder/CMakeCache.txt ]]; then
    say "building in $folder"
    if has_command ninja; then options+=(-G Ninja); fi
  fi
  quietly cmake -S "$root" -B "$folder" "${options[@]}"
}

# build FOLDER [TARGET...]
build() {
  quietly cmake --build "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
    ${2:+--target} "${@:2}"
}
