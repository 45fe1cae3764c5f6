# shellcheck shell=bash
# Installs without root, into a conda-forge environment of the checkout's own. Part of packages.sh.

environment=${root:-$PWD}/.tools/env

# Prints the program. Where conda is set up as a function of the shell, only a variable names it.
find_conda() {
  local program
  for program in micromamba "${MAMBA_EXE-}" mamba conda "${CONDA_EXE-}"; do
    command -v "$program" && return
  done
  return 1
}

# install_from_conda_forge PACKAGE... FOLDER
install_from_conda_forge() {
  local packages=("${@:1:$#-1}") folder=${*: -1} conda action=create
  conda=$(find_conda) ||
    fail "please install micromamba or conda, to fetch ${packages[*]} from conda-forge"
  [[ ! -d $folder/conda-meta ]] || action=install
  say "installing ${packages[*]} from conda-forge into $folder"
  quietly "$conda" "$action" -y -p "$folder" --override-channels -c conda-forge "${packages[@]}"
}

# Puts what the environment has, if there is one, before what the system has.
enter_environment() {
  [[ -d $environment && :$PATH: != *":$environment/bin:"* ]] || return 0
  export PATH=$environment/bin:$PATH
  export CMAKE_PREFIX_PATH=$environment${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
  local modules=$environment/share/lua/5.4
  export LUA_PATH="$modules/?.lua;$modules/?/init.lua;${LUA_PATH:-;}"
  export LUA_CPATH="$environment/lib/lua/5.4/?.so;${LUA_CPATH:-;}"
  # conda-forge's mpicc names the compiler that it was built with, which need not be here.
  export MPICH_CC=${MPICH_CC:-cc}
}

# Prints what conda-forge calls a Debian package, or fails. A Lua module needs Lua.
conda_forge_names() {
  case $1 in
    gcc | libc6-dev) printf '%s\n' gcc binutils ;;
    mpich | libmpich-dev) echo mpich ;;
    liblua5.4-dev | lua5.4 | lua-busted | lua-filesystem | lua-lpeg | lua-dkjson | lua-cjson)
      echo lua=5.4
      ;;
    libedit-dev | libarchive-dev) echo "${1%-dev}" ;;
    zlib1g-dev) echo zlib ;;
    libopenblas-dev) echo openblas ;;
    libcmocka-dev) echo cmocka ;;
    python3-numpy) echo numpy ;;
    xz-utils) echo xz ;;
    make | cmake | pkg-config | gzip | bzip2 | zstd) echo "$1" ;;
    *) return 1 ;;
  esac
}

# Fetching and unpacking a Debian package takes no root, given lists of packages of one's own.
unpack_debian_modules() (
  say "unpacking Debian's $* into $environment"
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work" && mkdir -p lists/partial cache "$environment"/{share,lib}/lua/5.4 || exit
  own=(-o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache")
  apt-get -qq "${own[@]}" update </dev/null >&2 || true
  mapfile -t packages < <(apt-cache "${own[@]}" depends --recurse --important "$@" | grep '^lua-')
  quietly apt-get "${own[@]}" download "${packages[@]}"
  for file in *.deb; do quietly dpkg-deb --extract "$file" .; done
  shopt -s nullglob
  for path in usr/share/lua/5.4/*; do cp -RL "$path" "$environment/share/lua/5.4"; done
  for path in usr/lib/*/lua/5.4/*; do cp -RL "$path" "$environment/lib/lua/5.4"; done
)

# LuaRocks gets a folder of its own, because conda-forge builds it for other versions of Lua.
install_rocks() {
  local luarocks=${environment%/*}/luarocks rock
  [[ -x $luarocks/bin/luarocks ]] || install_from_conda_forge luarocks "$luarocks"
  say "installing $* with LuaRocks into $environment"
  for rock; do
    case $rock in
      lua-filesystem) rock=luafilesystem ;;
      lua-cjson) ;;
      *) rock=${rock#lua-} ;;
    esac
    PATH=$PATH:$luarocks/bin quietly "$luarocks/bin/luarocks" --lua-version 5.4 \
      --lua-dir "$environment" --tree "$environment" install "$rock" "CC=${CC:-cc}" "LD=${CC:-cc}"
  done
}

# conda-forge has no busted, and few other Lua modules.
install_lua_modules() {
  if has_command apt-get && has_command dpkg-deb; then unpack_debian_modules "$@" || true; fi
  local missing
  mapfile -t missing < <(list_missing "$@")
  ((${#missing[@]} == 0)) || install_rocks "${missing[@]}"
}

# Takes the names of Debian packages.
install_without_root() {
  local package names modules=()
  for package; do
    conda_forge_names "$package" >/dev/null || fail "please install $package, or have root do it"
    [[ $package != lua-* ]] || modules+=("$package")
  done
  mapfile -t names < <(for package; do conda_forge_names "$package"; done | sort -u)
  install_from_conda_forge "${names[@]}" "$environment"
  [[ ! -x $environment/bin/lua ]] || ln -sf lua "$environment/bin/lua5.4"
  enter_environment
  hash -r
  ((${#modules[@]} == 0)) || install_lua_modules "${modules[@]}"
}
