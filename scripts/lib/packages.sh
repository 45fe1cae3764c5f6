# shellcheck shell=bash
# Finds what the scripts need, and installs what is missing: with apt-get where the user may, and
# otherwise from conda-forge. Everything goes by the name of its Debian package.

# shellcheck source=scripts/lib/conda.sh
source "$(dirname "${BASH_SOURCE[0]}")/conda.sh"

say() { echo "${0##*/}: $*" >&2; }

fail() {
  say "$*"
  exit 1
}

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) && return
  echo "$output" >&2
  fail "failed: $*"
}

has_command() { command -v "$1" >/dev/null; }

compiles() { printf '%s\n' "$@" | "${CC:-cc}" -I "$environment/include" -E -x c - &>/dev/null; }

has_lua_headers() {
  local folder
  for folder in lua5.4/ lua54/ lua-5.4/ ""; do
    compiles "#include <${folder}lua.h>" '#if LUA_VERSION_NUM != 504' '#error' '#endif' && return
  done
  [[ -n ${LUA_DIR-} ]]
}

has_cmake() {
  printf '%s\n' 'cmake version 3.18' "$(cmake --version 2>/dev/null | sed 1q)" | sort -VC
}

has_lua_module() { lua5.4 -e "require '$1'" >/dev/null 2>&1; }

# Prints a Python that has NumPy.
find_python() {
  local python
  for python in ${MPILUA_PYTHON:+"$MPILUA_PYTHON"} python3 /usr/bin/python3; do
    "$python" -c 'from numpy import ndarray' 2>/dev/null && command -v "$python" && return
  done
  return 1
}

has_libfuzzer() {
  clang -fsanitize=fuzzer,address -x c -o /dev/null - 2>/dev/null \
    <<<'int LLVMFuzzerTestOneInput(void) { return 0; }'
}

# Is what this Debian package gives already here, from whatever source?
is_present() {
  case $1 in
    gcc) has_command "${CC:-cc}" ;;
    libc6-dev) compiles '#include <stdio.h>' ;;
    make) has_command ninja || has_command make ;;
    cmake) has_cmake ;;
    # A site's MPI may have no launcher but srun.
    mpich | libmpich-dev)
      [[ -n ${MPILUA_MPI-} ]] || mpicc -E -x c - <<<'#include <mpi.h>' &>/dev/null
      ;;
    liblua5.4-dev) has_lua_headers ;;
    libedit-dev) compiles '#include <histedit.h>' ;;
    libarchive-dev) compiles '#include <archive.h>' ;;
    zlib1g-dev) compiles '#include <zlib.h>' ;;
    # The reference BLAS has a cblas.h too, and an eighth of the speed.
    libopenblas-dev) compiles '#include <openblas_config.h>' ;;
    lua-cjson) has_lua_module cjson ;;
    xz-utils) has_command xz ;;
    libcmocka-dev) compiles '#include <cmocka.h>' ;;
    lua-busted) has_lua_module busted.runner ;;
    lua-filesystem) has_lua_module lfs ;;
    lua-lpeg) has_lua_module lpeg ;;
    lua-dkjson) has_lua_module dkjson ;;
    lua-check) has_command luacheck ;;
    python3-numpy) find_python >/dev/null ;;
    libclang-rt-dev) has_libfuzzer ;;
    iproute2) PATH=$PATH:/usr/sbin:/sbin has_command ip ;;
    dpkg-dev) has_command dpkg-shlibdeps ;;
    *) has_command "$1" ;;
  esac
}

list_missing() {
  local package
  for package; do is_present "$package" || echo "$package"; done
}

is_root() { ((EUID == 0)); }

# A cluster has sudo too, but not for its users. This asks for no password.
may_use_apt() {
  has_command apt-get || return
  is_root && return
  has_command sudo || return
  [[ " $(id -Gn) " =~ \ (sudo|admin)\  ]] || sudo -n -l apt-get &>/dev/null
}

install_with_apt() {
  local as_root=()
  is_root || as_root=(sudo)
  say "installing $* with ${as_root[*]:+sudo }apt-get"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Dpkg::Use-Pty=0)
  # One unreachable source makes the update fail, though the packages may come from another.
  "${apt[@]}" update </dev/null >&2 || true
  "${apt[@]}" install -y --no-install-recommends "$@" </dev/null >/dev/null ||
    fail "could not install $*"
}

install_packages() {
  local or_else="put micromamba or conda on the PATH, which needs no root, or"
  if may_use_apt; then
    install_with_apt "$@"
  elif find_conda >/dev/null; then
    install_without_root "$@"
  elif ! has_command apt-get; then
    fail "please $or_else install your system's equivalent of these Debian packages: $*"
  elif has_command sudo; then
    # Only a password would tell whether sudo allows it.
    (install_with_apt "$@") || fail "please $or_else have root run: apt-get install $*"
  else
    fail "please $or_else have root run: apt-get install $*"
  fi
}

need_packages() {
  local missing
  mapfile -t missing < <(list_missing "$@")
  ((${#missing[@]} > 0)) || return 0
  install_packages "${missing[@]}"
  mapfile -t missing < <(list_missing "$@")
  ((${#missing[@]} == 0)) || fail "installed, but still not usable: ${missing[*]}"
}
