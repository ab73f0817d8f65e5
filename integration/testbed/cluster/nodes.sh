# shellcheck shell=bash disable=SC2154
# Sourced by run-cluster. Gives each node a network and its settings, and starts cluster/node as its first process.
# Node N is 10.250.N.2, and its pods are in 10.250.10N.0/24. The bed routes between them, and to nothing else.

nodes=(node1 node2)

nodes_start() {
	local node
	echo 1 >/proc/sys/net/ipv4/ip_forward # each network namespace has its own
	for node in "${nodes[@]}"; do
		mkdir -p "$bed/$node"/{lib,log,cni,"registries/$registry"}
		node_connect "$node" "${node#node}"
		node_configure "$node" "${node#node}"
		(
			cgroups_join "$node"
			serve "$node" LD_LIBRARY_PATH="$engine_libraries" nsenter --net="$bed/$node/net" \
				unshare --mount --pid --uts --ipc --cgroup --mount-proc --kill-child \
				"$here/cluster/node" "$bed" "$node" "$kubernetes/kubelet"
		)
	done
}

# node_connect NAME NUMBER
node_connect() {
	local ip=(nsenter --net="$bed/$1/net" busybox ip)
	touch "$bed/$1/net"
	unshare --net="$bed/$1/net" busybox ip link add "$1" type veth # its peer is veth0
	"${ip[@]}" link set "$1" netns $$
	busybox ip address add "10.250.$2.1/24" dev "$1"
	busybox ip link set "$1" up
	busybox ip route add "10.250.10$2.0/24" via "10.250.$2.2"
	"${ip[@]}" link set lo up
	"${ip[@]}" address add "10.250.$2.2/24" dev veth0
	"${ip[@]}" link set veth0 up
	"${ip[@]}" route add 10.250.0.0/16 via "10.250.$2.1"
}

# node_configure NAME NUMBER
node_configure() {
	local folder=$bed/$1
	echo "10.250.$2.2" >"$folder/address"
	echo "[host.\"http://$control_address:${registry#*:}\"]" >"$folder/registries/$registry/hosts.toml"
	cat >"$folder/cni/pods.conflist" <<-END
		{"cniVersion": "1.0.0", "name": "pods", "plugins": [
		  {"type": "bridge", "isDefaultGateway": true, "ipam": {"type": "host-local", "subnet": "10.250.10$2.0/24"}}
		]}
	END
	# Root may lack the capability to lower an OOM score, so neither of these two asks for a lower one.
	cat >"$folder/containerd.toml" <<-END
		version = 2
		disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs", "io.containerd.snapshotter.v1.zfs"]
		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "$sandbox_image"
		restrict_oom_score_adj = true
		disable_apparmor = true # or it would load a profile for the whole machine
		cni = {bin_dir = "$cni_plugins", conf_dir = "$folder/cni"}
		registry = {config_path = "$folder/registries"}
	END
	cat >"$folder/kubelet.yml" <<-END
		apiVersion: kubelet.config.k8s.io/v1beta1
		kind: KubeletConfiguration
		authentication: {x509: {clientCAFile: $bed/cert.pem}}
		containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
		oomScoreAdj: 0
		cgroupDriver: cgroupfs
		failCgroupV1: false
		failSwapOn: false
		makeIPTablesUtilChains: false
		volumePluginDir: /var/lib/volume-plugins
		# A pod's lookups fail at once. With no name server at all, each pod would get a warning.
		clusterDNS: [127.0.0.1]
		resolvConf: ""
		# A full disk is the machine's, and no reason to remove pods or images.
		evictionHard: {memory.available: "0%", nodefs.available: "0%", nodefs.inodesFree: "0%", imagefs.available: "0%"}
		imageGCHighThresholdPercent: 100
	END
}

# node_takes_pods NAME succeeds when the node is ready and has no taint left.
node_takes_pods() {
	[ "$(kubectl get node "$1" -o 'jsonpath={.status.conditions[?(@.type=="Ready")].status}{.spec.taints}')" = True ]
}

nodes_await() {
	local node
	for node in "${nodes[@]}"; do await "$node" node_takes_pods "$node"; done
	await controllers kubectl get serviceaccount/default configmap/kube-root-ca.crt
}
