#!/usr/bin/env bash
# Starts a single-node Slurm cluster in private namespaces, submits a grid, cancels one task,
# resubmits, and compares the results with a local run. Requires root and `scripts/setup slurm`.
# Usage: slurm.sh PATH_TO_FACELAB
set -euo pipefail

if [[ ${1:-} != --inside ]]; then
  exec unshare --net --uts --pid --fork --mount-proc --kill-child "$0" --inside "$(realpath "$1")"
fi
facelab=$2
work_directory=$(mktemp -d)
chmod 755 "$work_directory"
trap 'status=$?; kill -KILL -1 || true; ((status == 0)) || tail -n 20 "$work_directory"/*.log
  rm -rf "$work_directory"' EXIT
cd "$work_directory"

hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # Slurm's address lookups fail if 127.0.0.1 is the only address.
mkdir state spool
(umask 077 && head -c 128 /dev/urandom >munge.key)
munged --force --key-file="$work_directory/munge.key" --socket="$work_directory/munge.socket" \
  --pid-file="$work_directory/munge.pid" --log-file="$work_directory/munge.log" \
  --seed-file="$work_directory/munge.seed"

export SLURM_CONF=$work_directory/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work_directory/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
StateSaveLocation=$work_directory/state
SlurmdSpoolDir=$work_directory/spool
SlurmctldPidFile=$work_directory/slurmctld.pid
SlurmdPidFile=$work_directory/slurmd.pid
SlurmctldLogFile=$work_directory/slurmctld.log
SlurmdLogFile=$work_directory/slurmd.log
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=2000
PartitionName=main Nodes=localhost Default=YES State=UP
END
slurmctld
slurmd

wait_until() {
  for _ in {1..240}; do
    "$@" && return
    sleep 0.5
  done
  echo "Timed out waiting for: $*" >&2
  return 1
}
node_is_idle() { [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }
wait_until node_is_idle

cat >grid.yaml <<END
datasets: [synthetic]
protocol: {holdout: {train_per_class: [3, 5], repeats: 6}}
noise: [{salt-pepper: {probability: [0, 0.2], apply_to: both}}]
methods: [eigenfaces, lda, cva, dcv]
END
"$facelab" run grid.yaml --no-report --out local >/dev/null
output_directory="it's \$(on) slurm"
submit_grid() {
  "$facelab" submit grid.yaml --out "$output_directory" --shards 4 --partition main --time 5 \
    --memory 500M --threads 1 "$@"
}

# The jobs are held, so that the task cannot finish before it is canceled.
submit_grid --sbatch=--hold | tee first.log
mapfile -t jobs < <(awk '{print $2}' first.log)
scancel "${jobs[0]}_3"
scontrol release "${jobs[1]}"
for task in 1 2 4; do scontrol release "${jobs[0]}_$task"; done
wait_until queue_is_empty
grep 'missing or unfinished: shard 3/4' "$output_directory"/slurm/merge-*.log

submit_grid | grep 'runs 1 of 4 shards'
wait_until queue_is_empty
cmp local/results.csv "$output_directory/results.csv"
test -s "$output_directory/report.html"
echo "The Slurm results are byte-identical to the local run's."
