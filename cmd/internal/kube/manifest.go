package kube

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// This file writes a workspace's objects.

const (
	containerName  = "workspace"
	homeLabel      = "fr.home"
	workspaceLabel = "fr.workspace"
	// sharedGroup gets the volume, and is added to the groups of the pod's user, whoever that is.
	sharedGroup = 65533
)

// Workspace describes them.
type Workspace struct {
	Name string
	// Home is the value of the label by which Sets finds it.
	Home, Branch string
	Image        string
	// Command is nil for the image's own.
	Command []string
	// Env is in the pod's description, and Secrets in its Secret.
	Env, Secrets map[string]string
	// User and Group are nil for the image's own.
	User, Group  *int
	Capabilities []string
	Unconfined   bool
	Mounts       []Mount
	// Prepare, unless it is nil, is run first in a container that has the whole volume at PreparedAt, and no other mount.
	Prepare               []string
	Requests, Limits      map[string]string
	Storage, StorageClass string
}

// PreparedAt is where Workspace.Prepare finds the volume.
const PreparedAt = "/fr-volume"

// Mount puts a folder of the volume at a path. If Folder is "", it is one in memory.
type Mount struct{ Folder, Path string }

// object is a JSON object that is only ever written.
type object map[string]any

func (o object) setIf(wanted bool, key string, value any) object {
	if wanted {
		o[key] = value
	}
	return o
}

func (w Workspace) labels() object {
	return object{"app.kubernetes.io/managed-by": "fr", homeLabel: w.Home, workspaceLabel: w.Name}
}

func (w Workspace) render(version, kind string, body object) json.RawMessage {
	body["apiVersion"], body["kind"] = version, kind
	body["metadata"] = object{"name": w.Name, "labels": w.labels(), "annotations": object{"fr.branch": w.Branch}}
	text, _ := json.Marshal(body) // plain data can't fail
	return text
}

// Claim returns the volume claim.
func (w Workspace) Claim() json.RawMessage {
	spec := object{"accessModes": []string{"ReadWriteOnce"}, "resources": object{"requests": object{"storage": w.Storage}}}
	return w.render("v1", "PersistentVolumeClaim", object{"spec": spec.setIf(w.StorageClass != "", "storageClassName", w.StorageClass)})
}

// Secret returns the Secret.
func (w Workspace) Secret() json.RawMessage {
	data := map[string][]byte{}
	for name, value := range w.Secrets {
		data[name] = []byte(value)
	}
	return w.render("v1", "Secret", object{"data": data})
}

// Set returns the stateful set. Unlike a deployment, that never has two pods on the volume at once.
func (w Workspace) Set() json.RawMessage {
	volumes := []object{{"name": "volume", "persistentVolumeClaim": object{"claimName": w.Name}}}
	var mounts, env []object
	for i, mount := range w.Mounts {
		entry := object{"name": "volume", "mountPath": mount.Path, "subPath": mount.Folder}
		if mount.Folder == "" {
			entry = object{"name": fmt.Sprint("memory-", i), "mountPath": mount.Path}
			volumes = append(volumes, object{"name": entry["name"], "emptyDir": object{"medium": "Memory"}})
		}
		mounts = append(mounts, entry)
	}
	for _, name := range slices.Sorted(maps.Keys(w.Env)) {
		env = append(env, object{"name": name, "value": literal(w.Env[name])[0]})
	}
	main := w.container(containerName, w.Command, mounts)
	main["env"], main["envFrom"] = env, []object{{"secretRef": object{"name": w.Name, "optional": true}}}
	security := object{"fsGroup": sharedGroup, "fsGroupChangePolicy": "OnRootMismatch"}.
		setIf(!w.Unconfined, "seccompProfile", object{"type": "RuntimeDefault"}).
		setIf(w.User != nil, "runAsUser", w.User).setIf(w.Group != nil, "runAsGroup", w.Group)
	pod := object{
		"containers": []object{main}, "volumes": volumes, "securityContext": security, "terminationGracePeriodSeconds": 10,
		"automountServiceAccountToken": false, "enableServiceLinks": false,
	}.setIf(w.Prepare != nil, "initContainers",
		[]object{w.container("prepare", w.Prepare, []object{{"name": "volume", "mountPath": PreparedAt}})})
	return w.render("apps/v1", "StatefulSet", object{"spec": object{
		"replicas": 1, "serviceName": w.Name, "podManagementPolicy": "Parallel", "revisionHistoryLimit": 1,
		"selector": object{"matchLabels": object{workspaceLabel: w.Name}},
		"template": object{"metadata": object{"labels": w.labels()}, "spec": pod},
	}})
}

func (w Workspace) container(name string, command []string, mounts []object) object {
	resources := object{}.setIf(len(w.Requests) > 0, "requests", w.Requests).setIf(len(w.Limits) > 0, "limits", w.Limits)
	return object{
		"name": name, "image": w.Image, "volumeMounts": mounts, "resources": resources, "terminationMessagePolicy": "FallbackToLogsOnError",
	}.
		setIf(command != nil, "command", literal(command...)).
		setIf(len(w.Capabilities) > 0, "securityContext", object{"capabilities": object{"add": w.Capabilities}})
}

// literal keeps Kubernetes from expanding $(NAME).
func literal(texts ...string) (escaped []string) {
	for _, text := range texts {
		escaped = append(escaped, strings.ReplaceAll(text, "$", "$$"))
	}
	return escaped
}
