# The least that fr needs in the namespace of its workspaces. `fr doctor` checks each rule.
#
#   kubectl apply --namespace NAMESPACE --filename kubernetes-role.yaml
#   kubectl create rolebinding fr --namespace NAMESPACE --role fr --user USER
#
# Whoever has this role can enter every pod of the namespace and read its Secrets, so give each operator a namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fr
rules:
  # Each workspace has one of each.
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims, secrets]
    verbs: [get, create, patch, delete]
  # The stateful set makes and deletes the pod.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  # Commands, files and `fr forward`. kubectl's WebSockets need get.
  - apiGroups: [""]
    resources: [pods/exec, pods/portforward]
    verbs: [get, create]
  # Why a pod does not start.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
