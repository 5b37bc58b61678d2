#!/bin/bash
# Starts a Kubernetes cluster of one machine, with KEDA, and runs the given command beside it. run.sh calls this as the
# first process of new namespaces, so the cluster has no route out, and ends with the command.
set -euo pipefail
(($$ == 1)) || { echo "Run deno task cluster instead." >&2; exit 2; }
D=$CLUSTER_DIR IP=10.88.0.1
KEDA_OPERATOR=$(realpath "$KEDA_OPERATOR") KEDA_ADAPTER=$(realpath "$KEDA_ADAPTER") KEDA_CRDS=$(realpath "$KEDA_CRDS")
export KUBECONFIG=$D/kubeconfig KUBECACHEDIR=$D/kubectl NO_PROXY='*' no_proxy='*'
cd "$D"

hostname lab
mount --make-rshared /
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /sys/fs/cgroup
while IFS=: read -r _ controllers _; do
  [ -n "$controllers" ] || continue
  mkdir "/sys/fs/cgroup/${controllers#name=}"
  mount -t cgroup -o "${controllers/name=/none,name=}" cgroup "/sys/fs/cgroup/${controllers#name=}"
done </proc/self/cgroup
for folder in /var/lib /var/log; do mkdir -p ".$folder" && mount --bind ".$folder" $folder; done
# The kubelet would set these for the whole machine. It is shown the values that it wants instead.
for pair in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  file=sysctl-$(basename "${pair%=*}") && echo "${pair#*=}" >"$file" && mount --bind "$file" "/proc/sys/${pair%=*}"
done
ip link set lo up
ip link add cni0 type bridge && ip addr add $IP/16 dev cni0 && ip link set cni0 up && ip route add default dev cni0
sysctl -qw net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1
echo "nameserver $IP" >resolv.pods
printf 'nameserver %s\nsearch cluster.local\noptions ndots:5\n' $IP >resolv.host
mount --bind resolv.host /etc/resolv.conf

# One certificate serves every part.
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -keyout tls.key -out tls.crt -subj /CN=lab \
  -addext "subjectAltName=IP:127.0.0.1,IP:$IP,IP:10.96.0.1" 2>/dev/null
cp tls.crt ca.crt
echo test,admin,1,system:masters >tokens
cat >kubeconfig <<END
current-context: c
contexts: [{ name: c, context: { cluster: c, user: u, namespace: selenium } }]
clusters: [{ name: c, cluster: { server: "https://$IP:6443", certificate-authority: $D/tls.crt } }]
users: [{ name: u, user: { token: test } }]
END
mkdir cni && cat >cni/10.conflist <<END
{ "cniVersion": "1.0.0", "name": "lab", "plugins": [{ "type": "bridge", "bridge": "cni0", "isGateway": true, "hairpinMode": true,
  "ipam": { "type": "host-local", "ranges": [[{ "subnet": "10.88.0.0/16" }]], "routes": [{ "dst": "0.0.0.0/0" }] } }] }
END
cat >containerd.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "lab/pause:1"
restrict_oom_score_adj = true
disable_hugetlb_controller = true
disable_apparmor = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$D/cni" }
[plugins."io.containerd.internal.v1.opt"]
path = "$D/opt"
END
cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
failSwapOn: false
clusterDNS: [$IP]
clusterDomain: cluster.local
resolvConf: $D/resolv.pods
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
oomScoreAdj: 0
imageGCHighThresholdPercent: 100
evictionHard: { memory.available: 100Mi }
featureGates: { KubeletInUserNamespace: true }
volumePluginDir: $D/plugins
END
printf '.:53 {\n bind %s\n kubernetes cluster.local in-addr.arpa {\n  kubeconfig %s c\n }\n}\n' $IP "$KUBECONFIG" >Corefile

# Runs a part of the cluster. It starts again if it ends, as it would in a pod, and NAME.pid holds its process.
run() {
  local name=${1##*/}
  while :; do
    "$@" &
    echo $! >"$name.pid"
    wait $! || sleep 1
  done >"$name.log" 2>&1 &
}
# Repeats a command until it succeeds, or gives up and shows the parts' logs.
await() {
  local end=$((SECONDS + 180))
  until "$@" >await.log 2>&1; do
    ((SECONDS < end)) || { tail -n 5 ./*.log; echo "The cluster did not start: $* keeps failing."; exit 1; } >&2
    sleep 1
  done
}

run containerd -c containerd.toml
run etcd --data-dir=etcd --unsafe-no-fsync
# With the proxy and requestheader flags, the API server can vouch for its callers to KEDA's adapter.
run kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address=$IP --service-cluster-ip-range=10.96.0.0/16 \
  --tls-cert-file=tls.crt --tls-private-key-file=tls.key --token-auth-file=tokens --kubelet-preferred-address-types=InternalIP \
  --service-account-issuer=test --service-account-key-file=tls.crt --service-account-signing-key-file=tls.key \
  --proxy-client-cert-file=tls.crt --proxy-client-key-file=tls.key --requestheader-client-ca-file=ca.crt \
  --requestheader-username-headers=X-Remote-User --requestheader-group-headers=X-Remote-Group
await ctr version
tar -chf - -C images/selenium . | ctr -n k8s.io images import - >/dev/null
ctr -n k8s.io images import images/scaler.tar >/dev/null
await kubectl get --raw /readyz
run kube-controller-manager --kubeconfig=kubeconfig --leader-elect=false --secure-port=0 --root-ca-file=ca.crt \
  --service-account-private-key-file=tls.key --flex-volume-plugin-dir="$D/plugins"
run kube-scheduler --kubeconfig=kubeconfig --leader-elect=false --secure-port=0
run kubelet --config=kubelet.yaml --kubeconfig=kubeconfig --node-ip=$IP
# The zeros keep it from changing the machine's own settings.
run kube-proxy --kubeconfig=kubeconfig --cluster-cidr=10.88.0.0/16 --oom-score-adj=0 --conntrack-max-per-core=0 \
  --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0
run coredns -conf Corefile

kubectl apply --server-side -f "$KEDA_CRDS" -f - >/dev/null <<END
apiVersion: v1
kind: Namespace
metadata: { name: selenium }
---
apiVersion: v1
kind: Service
metadata: { name: keda-adapter, namespace: default }
spec: { type: ExternalName, externalName: localhost }
END
await kubectl get scaledjobs,scaledobjects
export WATCH_NAMESPACE='' POD_NAMESPACE=default KEDA_CLUSTER_OBJECT_NAMESPACE=default
ln -s "$KEDA_OPERATOR" keda-operator
run ./keda-operator --cert-dir=. --metrics-bind-address=0 --health-probe-bind-address=0 --metrics-service-bind-address=127.0.0.1:9666
run "$KEDA_ADAPTER" --bind-address=127.0.0.1 --secure-port=6444 --port=0 --cert-dir=. --tls-cert-file=tls.crt \
  --tls-private-key-file=tls.key --metrics-service-address=127.0.0.1:9666 --{lister,authentication,authorization}-kubeconfig=kubeconfig
kubectl apply -f - >/dev/null <<END
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: { name: v1beta1.external.metrics.k8s.io }
spec:
  group: external.metrics.k8s.io
  version: v1beta1
  service: { name: keda-adapter, namespace: default, port: 6444 }
  insecureSkipTLSVerify: true
  groupPriorityMinimum: 100
  versionPriority: 100
END
await kubectl get --raw /apis/external.metrics.k8s.io/v1beta1
await kubectl wait --for=condition=Ready node/lab
# Scenarios read the API through this, which costs far less than starting kubectl each time.
ln -s "$(type -P kubectl)" api-proxy
run ./api-proxy proxy --port=8001

cd "$OLDPWD"
# The shell stays, because the first process must collect the orphans of containerd.
"$@" || exit
