#!/bin/bash
# `deno task cluster`: builds the images, starts a cluster, runs the scenarios in it, and removes it again.
# The arguments are those of `deno test`, or else one script to run in place of the scenarios.
set -euo pipefail
cd "$(dirname "$0")/../.."

lacks=()
((EUID == 0)) || lacks+=("root")
[ -f /sys/fs/cgroup/memory/tasks ] || lacks+=("cgroup v1, mounted at /sys/fs/cgroup")
[ -x /usr/lib/cni/bridge ] || lacks+=("/usr/lib/cni/bridge, from containernetworking-plugins (Debian)")
for need in containerd:containerd ctr:containerd runc:runc iptables:iptables conntrack:conntrack ip:iproute2 sysctl:procps \
  openssl:openssl unshare:util-linux mmdebstrap:mmdebstrap buildah:buildah; do
  type -P "${need%:*}" >/dev/null || lacks+=("${need%:*}, from ${need#*:} (Debian)")
done
for need in kube{-apiserver,-controller-manager,-scheduler,-proxy,let}:kubernetes-server kubectl:kubernetes-client \
  etcd:etcd coredns:coredns java:openjdk mvn:maven; do
  type -P "${need%:*}" >/dev/null || lacks+=("${need%:*}, from ${need#*:} (conda-forge)")
done
[ -x "${KEDA_OPERATOR:-}" ] || lacks+=("KEDA_OPERATOR, the path of a build of KEDA's cmd/operator")
[ -x "${KEDA_ADAPTER:-}" ] || lacks+=("KEDA_ADAPTER, the path of a build of KEDA's cmd/adapter")
[ -d "${KEDA_CRDS:-}" ] || lacks+=("KEDA_CRDS, the path of KEDA's folder config/crd/bases")
if ((${#lacks[@]})); then
  printf 'The cluster needs %s.\n' "${lacks[@]}" >&2
  exit 2
fi

cgroups=()
clean_up() {
  trap '' INT TERM HUP
  # When the first process of a namespace ends, the others end too, and their mounts go.
  for job in $(jobs -pr); do disown "$job" && kill -KILL "$job"; done
  # A cgroup can be removed only when its processes have ended, so this waits for them.
  for group in "${cgroups[@]}"; do
    until find "$group" -depth -type d -delete 2>/dev/null; do sleep 0.2; done
  done
  rm -rf "$CLUSTER_DIR"
}
CLUSTER_DIR=$(mktemp -d -t selenium-grid-scaler-XXXXXX)
trap clean_up EXIT
trap 'exit 130' INT TERM HUP
chmod 755 "$CLUSTER_DIR"
export CLUSTER_DIR TMPDIR=$CLUSTER_DIR

# The cluster's cgroups nest under the caller's own, and so keep within its limits.
while IFS=: read -r _ controllers own; do
  [ -n "$controllers" ] || continue
  group=/sys/fs/cgroup/${controllers#name=}$own/cluster-$$
  mkdir "$group"
  cgroups+=("$group")
  if [ "$controllers" = cpuset ]; then
    for file in cpuset.cpus cpuset.mems; do cat "$group/../$file" >"$group/$file"; done
  fi
done </proc/self/cgroup

# Runs a command in those cgroups, with processes and mounts of its own. Options go to unshare.
confined() {
  (
    for group in "${cgroups[@]}"; do echo "$BASHPID" >"$group/cgroup.procs"; done
    exec unshare --mount --pid --fork --kill-child --mount-proc "$@"
  ) &
  wait $!
}

flags=(--no-check --allow-env --allow-net --allow-read --allow-write --allow-run --allow-sys)
if [[ ${1:-} == *.ts ]]; then command=(run "${flags[@]}"); else command=(test "${flags[@]}" tests/cluster); fi

echo "Building the images."
# Nothing can be downloaded once the cluster has started.
deno install --quiet --frozen
confined deno run --quiet "${flags[@]}" tests/cluster/images/build.ts "$CLUSTER_DIR/images"
echo "Starting the cluster."
confined --net --uts --cgroup tests/cluster/up.sh deno "${command[@]}" "$@"
