package state

// Cluster is where a workspace's pod is. It is fixed when the workspace is made, so that a change of kubectl's context changes nothing.
type Cluster struct {
	// Name is the cluster's in the operator's settings.
	Name      string `json:"name"`
	Context   string `json:"context"`
	Namespace string `json:"namespace"`
	// Server is the address that the context had, and Kubeconfig the value of KUBECONFIG.
	Server     string `json:"server"`
	Kubeconfig string `json:"kubeconfig,omitempty"`
	// Object names the workspace's stateful set, its volume claim and its Secret.
	Object string `json:"object"`
}
