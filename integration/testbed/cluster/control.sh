# shellcheck shell=bash disable=SC2154
# Sourced by run-cluster. Runs the control plane. It has no kube-proxy and no name server, so a Service leads nowhere.

# Nodes and pods reach the bed's own network namespace at this address.
control_address=10.250.0.1

# serve NAME COMMAND... starts a server that logs to $bed/NAME.log. It gets none of the caller's variables, such as a proxy.
serve() { env -i PATH="$PATH" HOME="$bed" "${@:2}" >"$bed/$1.log" 2>&1 </dev/null 9<&- & }

# add_account NAME USER GROUP ADDRESS writes the kubeconfig $bed/NAME.conf, which reaches the API server at that address.
add_account() {
	local token
	token=$(openssl rand -hex 16)
	echo "$token,$2,$2,$3" >>"$bed/tokens.csv"
	cat >"$bed/$1.conf" <<-END
		apiVersion: v1
		kind: Config
		current-context: bed
		contexts: [{name: bed, context: {cluster: bed, user: $1}}]
		users: [{name: $1, user: {token: "$token"}}]
		clusters: [{name: bed, cluster: {server: "https://$4:6443", certificate-authority-data: "$(base64 -w0 "$bed/cert.pem")"}}]
	END
}

# One key serves the API, signs the tokens of service accounts, and admits the API server to the kubelets.
make_credentials() {
	local node
	openssl ecparam -name prime256v1 -genkey -noout -out "$bed/key.pem"
	openssl req -x509 -key "$bed/key.pem" -days 30 -subj /O=system:masters/CN=bed \
		-addext "subjectAltName=IP:127.0.0.1,IP:$control_address" -out "$bed/cert.pem"
	add_account admin admin system:masters 127.0.0.1
	for node in "${nodes[@]}"; do add_account "$node" "system:node:$node" system:nodes "$control_address"; done
}

api_start() {
	busybox ip link set lo up
	busybox ip address add "$control_address/32" dev lo
	make_credentials
	serve etcd "$etcd" --data-dir "$bed/etcd" --unsafe-no-fsync \
		--listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 --listen-peer-urls http://127.0.0.1:2380
	serve api "$kubernetes/kube-apiserver" --etcd-servers http://127.0.0.1:2379 --advertise-address "$control_address" \
		--tls-cert-file "$bed/cert.pem" --tls-private-key-file "$bed/key.pem" --token-auth-file "$bed/tokens.csv" \
		--authorization-mode Node,RBAC --service-cluster-ip-range 10.251.0.0/24 --service-account-issuer https://kubernetes.default.svc \
		--service-account-key-file "$bed/key.pem" --service-account-signing-key-file "$bed/key.pem" \
		--kubelet-client-certificate "$bed/cert.pem" --kubelet-client-key "$bed/key.pem" --kubelet-preferred-address-types InternalIP
}

# controllers_start waits for the API server, and then starts the rest. A client that comes too early would back off for seconds.
controllers_start() {
	local common=(--kubeconfig "$bed/admin.conf" --leader-elect=false --secure-port 0 --kube-api-qps 200 --kube-api-burst 400)
	await api kubectl get --raw /readyz
	touch "$bed/api.ready"
	serve controllers "$kubernetes/kube-controller-manager" "${common[@]}" --root-ca-file "$bed/cert.pem" \
		--service-account-private-key-file "$bed/key.pem" --flex-volume-plugin-dir "$bed/volume-plugins"
	serve scheduler "$kubernetes/kube-scheduler" "${common[@]}"
}
