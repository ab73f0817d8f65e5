# shellcheck shell=bash disable=SC2154,SC2034
# Sourced by run-cluster. Provides the cluster's programs, of which only kubectl goes on PATH.

kubernetes_version=1.34.3
etcd_version=3.4.16
cni_version=1.3.0

kubernetes=$tools/conda/kubernetes-server-$kubernetes_version/bin
etcd=$tools/conda/etcd-$etcd_version/bin/etcd
cni_plugins=$tools/conda/cni-plugins-$cni_version/lib/cni

need_cluster() {
	need_dockerd && need_busybox && need_registry_server || return # containerd and runc come with the first
	have openssl || missing openssl "Install it (apt-get install openssl)." || return
	# The server's package brings the node's.
	beside=kubernetes-client=$kubernetes_version from_conda kubernetes-server "$kubernetes_version" kubectl ||
		missing "Kubernetes $kubernetes_version" "Install micromamba." || return
	from_conda etcd "$etcd_version" || missing "etcd $etcd_version" "Install micromamba." || return
	from_conda cni-plugins "$cni_version" || missing "CNI plugins $cni_version" "Install micromamba."
}
