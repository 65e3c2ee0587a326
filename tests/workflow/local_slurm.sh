#!/bin/sh
# A one-node Slurm on localhost, for trying profiles/slurm. Run it as root.
#
#   eval "$(tests/workflow/local_slurm.sh start)"    # sets SLURM_CONF
#   tests/workflow/local_slurm.sh stop
#
# It touches nothing outside its own folder. The node claims two GPUs and the memory that the
# profile asks for, so the profile runs unchanged; the work itself is done on the CPU.
set -eu
folder=${MLDAN_SLURM_DIR:-/tmp/mldan-slurm}
export SLURM_CONF="$folder/slurm.conf"

configure() {
    mkdir -p "$folder/state" "$folder/spool"
    node=$(hostname -s)
    cat > "$SLURM_CONF" <<CONF
ClusterName=local
SlurmctldHost=$node(localhost)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
ReturnToService=2
GresTypes=gpu
NodeName=$node NodeAddr=localhost CPUs=8 RealMemory=128000 Gres=gpu:2
PartitionName=local Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF
    printf 'Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n' > "$folder/gres.conf"
    # Without this, the node looks for cgroups, which containers often lack.
    echo 'CgroupPlugin=cgroup/v1' > "$folder/cgroup.conf"
}

start() {
    configure
    for program in munged slurmctld slurmd sbatch; do
        command -v $program > /dev/null || {
            echo "$program is missing: apt-get install munge slurmctld slurmd slurm-client" >&2
            exit 1
        }
    done
    [ -f "$folder/munge.key" ] || mungekey --create --keyfile "$folder/munge.key"
    munged --force --key-file "$folder/munge.key" --socket "$folder/munge.socket" \
        --pid-file "$folder/munged.pid" --log-file "$folder/munged.log" \
        --seed-file "$folder/munge.seed" >&2
    slurmctld -c >&2
    slurmd -c >&2
    for _ in $(seq 60); do
        if [ "$(sinfo --noheader --format=%t)" = idle ]; then
            echo "export SLURM_CONF='$SLURM_CONF'"
            return
        fi
        sleep 1
    done
    echo "The node did not come up. See $folder/slurmd.log" >&2
    exit 1
}

stop() {
    [ ! -f "$folder/slurmctld.pid" ] || scancel --partition local || true
    for daemon in slurmd slurmctld munged; do
        [ -f "$folder/$daemon.pid" ] || continue
        pid=$(cat "$folder/$daemon.pid")
        # After a restart, the number may be another program's.
        while [ "$(ps -o comm= -p "$pid")" = $daemon ] && ! ps -o stat= -p "$pid" | grep -q Z; do
            kill "$pid" || true
            sleep 1
        done
        rm -f "$folder/$daemon.pid"
    done
}

case ${1:-} in
    configure) configure ;;
    start) start ;;
    stop) stop ;;
    *) echo "Usage: $0 configure|start|stop" >&2; exit 2 ;;
esac
