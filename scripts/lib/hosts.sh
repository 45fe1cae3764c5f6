# shellcheck shell=bash
# Makes a cluster of three hosts on this machine: network namespaces on a bridge. The caller is on
# node1. All of it lives in namespaces of the caller's own, so the machine's network is untouched,
# and the kernel removes everything when the last process has ended, however it ends.
: "${root:?}"

namespaces=(--net --mount --uts --ipc)

# Runs the script again, with these arguments, in a network of its own.
isolate_from_machine() {
  [[ -z ${MPILUA_IS_ISOLATED-} ]] || return 0
  need_packages iproute2
  local unshare=(unshare "${namespaces[@]}")
  ((EUID == 0)) || unshare+=(--map-root-user)
  "${unshare[@]}" true || fail "making hosts needs root, or the right to make user namespaces"
  MPILUA_IS_ISOLATED=yes exec "${unshare[@]}" "$0" "$@"
}

# 192.0.2.0/24 is reserved for examples.
connect_host() {
  local name=node$1
  ip link add name "to-$name" up master cluster type veth peer name eth0 netns "$name"
  ip -netns "$name" address add "192.0.2.$1/24" dev eth0
  ip -netns "$name" link set eth0 up
  ip -netns "$name" link set lo up
}

# make_hosts FOLDER: every launcher, also that of `mpilua -n`, then deals ranks to the hosts in turn.
make_hosts() {
  local PATH=$PATH:/usr/sbin:/sbin number
  mount -t tmpfs tmpfs /run
  mount -t sysfs sysfs /sys # where MPI looks for network devices
  hostname node1
  ip netns attach node1 $$
  for number in 2 3; do ip netns add node$number; done
  ip link add name cluster up type bridge
  for number in 1 2 3; do connect_host $number; done
  printf '%s\n' '127.0.0.1 localhost' 192.0.2.{'1 node1','2 node2','3 node3'} >"$1/addresses"
  mount --bind "$1/addresses" /etc/hosts
  printf '%s\n' node{1,2,3} >"$1/hosts"

  export HYDRA_HOST_FILE=$1/hosts HYDRA_LAUNCHER=rsh
  export HYDRA_LAUNCHER_EXEC=$root/scripts/lib/remote-shell
  export UCX_TLS=self,tcp UCX_NET_DEVICES=eth0 FI_PROVIDER=tcp
}
