# shellcheck shell=bash disable=SC2154
# Sourced by run-cluster. Provides the default storage class, whose volumes are folders that both nodes see. Like a cloud's disk, a volume
# is made for its first pod, belongs to root, and honours fsGroup. The provisioner that Kubernetes has for tests ignores fsGroup.

provisioner=fr.test/folder

volumes_start() {
	mkdir "$bed/volumes"
	kubectl create -f - >/dev/null <<-END
		apiVersion: storage.k8s.io/v1
		kind: StorageClass
		metadata: {name: bed, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
		provisioner: $provisioner
		volumeBindingMode: WaitForFirstConsumer
	END
	# The controller names the provisioner once a claim's pod has a node.
	on_change persistentvolumeclaims volume_make .metadata.{uid,namespace,name} \
		.spec.{storageClassName,resources.requests.storage,accessModes} .status.phase \
		'.metadata.annotations.volume\.kubernetes\.io/storage-provisioner' &
	on_change persistentvolumes volume_remove .metadata.name .status.phase '.metadata.annotations.pv\.kubernetes\.io/provisioned-by' &
}

# on_change KIND FUNCTION FIELD... calls the function with those fields of each object that changes. The server ends a watch now and then.
on_change() {
	local fields
	exec >>"$bed/volumes.log" 2>&1
	while :; do
		kubectl get "$1" --all-namespaces --watch -o "jsonpath=$(printf '{%s} ' "${@:3}")"'{"\n"}' |
			while read -ra fields; do "$2" "${fields[@]}" || true; done || sleep 1
	done
}

# volume_make UID NAMESPACE CLAIM CLASS SIZE MODES PHASE [PROVISIONER]
volume_make() {
	local folder=$bed/volumes/pvc-$1
	[ "${7-} ${8-}" = "Pending $provisioner" ] && [ ! -e "$folder" ] || return 0
	mkdir -m 755 "$folder"
	kubectl create --validate=false -f - <<-END
		apiVersion: v1
		kind: PersistentVolume
		metadata: {name: pvc-$1, annotations: {pv.kubernetes.io/provisioned-by: $provisioner}}
		spec:
		  claimRef: {apiVersion: v1, kind: PersistentVolumeClaim, uid: "$1", namespace: "$2", name: "$3"}
		  storageClassName: "$4"
		  capacity: {storage: "$5"}
		  accessModes: $6
		  persistentVolumeReclaimPolicy: Delete
		  local: {path: $folder}
		  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: Exists}]}]}}
	END
}

# volume_remove NAME PHASE [PROVISIONER]
volume_remove() {
	[ "${2-} ${3-}" = "Released $provisioner" ] && [ -e "$bed/volumes/$1" ] || return 0
	rm -rf "${bed:?}/volumes/$1"
	kubectl delete persistentvolume "$1" --wait=false
}
