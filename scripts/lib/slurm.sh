# shellcheck shell=bash
# Runs Slurm on the hosts of hosts.sh: its controller beside the caller, and a slurmd on each host.
# The daemons trust whoever reaches them, which nothing outside those namespaces can.
: "${root:?}"

# As isolate_from_machine, with a process table too: when the script ends, the kernel ends Slurm.
isolate_for_slurm() {
  ((EUID == 0)) || fail "--slurm needs root"
  need_packages slurmctld slurmd
  namespaces+=(--pid --mount-proc --kill-child)
  isolate_from_machine "$@"
}

# Each node claims more cores than the machine may have, so that several jobs fit at once.
write_slurm_settings() {
  cat <<SETTINGS
ClusterName=mpilua
SlurmctldHost=node1
NodeName=node[1-3] CPUs=32
PartitionName=main Nodes=node[1-3] Default=YES
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
TmpFS=/dev/shm
StateSaveLocation=$1
SlurmdSpoolDir=$1/%n
SlurmdPidFile=$1/%n.pid
SlurmdLogFile=$1/%n.log
SETTINGS
}

# start_slurm FOLDER, after make_hosts: Hydra then takes its hosts from Slurm, as on any cluster.
start_slurm() {
  local PATH=$PATH:/usr/sbin folder=$1/slurm node deadline=$((SECONDS + 30))
  unset HYDRA_HOST_FILE HYDRA_LAUNCHER HYDRA_LAUNCHER_EXEC "${!SLURM_@}"
  export SLURM_CONF=$folder/slurm.conf
  mkdir -p "$folder"/node{1,2,3}
  write_slurm_settings "$folder" >"$SLURM_CONF"
  # No cgroup is used, but left to choose, slurmd would look for the machine's.
  echo CgroupPlugin=cgroup/v1 >"$folder/cgroup.conf"
  setsid --fork slurmctld -D &>"$folder/controller.log"
  for node in node{1,2,3}; do
    setsid --fork "$root/scripts/lib/remote-shell" "$node" slurmd -D -f "${SLURM_CONF@Q}" \
      &>>"$folder/$node.log"
  done
  until [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; do
    ((SECONDS < deadline)) || fail "Slurm has not started:"$'\n'"$(tail "$folder"/*.log)"
    sleep 0.2
  done
}
