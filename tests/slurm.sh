#!/bin/bash
# Starts a one-node Slurm and sends the launcher's tests through srun. make test-slurm gives it
# namespaces of its own, so it has only loopback, and its daemons end with it.
set -euo pipefail
(($$ == 1)) || {
    echo 'run this through make test-slurm' >&2
    exit 2
}
state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
chmod 755 "$state"
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # without a second address, getaddrinfo takes IPv4 to be off

export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
JobCompType=jobcomp/filetxt
JobCompLoc=$state/jobs
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc)
PartitionName=all Nodes=localhost Default=YES State=UP
END
mkdir "$state/controller" "$state/node"
mungekey --create --keyfile="$state/munge.key"
munged --key-file="$state/munge.key" --socket="$state/munge.socket" --pid-file="$state/munge.pid" \
    --log-file="$state/munge.log" --seed-file="$state/munge.seed"
slurmctld
slurmd
timeout 60 srun true || {
    tail "$state"/*.log
    exit 1
}

SEDPIPE_LAUNCHER='srun --quiet -n1' bats "$(dirname "$0")/cli/launcher.bats"
jobs=$(grep -c 'Name=bash JobState=COMPLETED' "$state/jobs")
echo "Slurm completed $jobs of our jobs"
((jobs >= 5)) # four of them are not training
