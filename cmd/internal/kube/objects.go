package kube

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
)

// This file makes, finds and deletes a workspace's objects.

// Kind is a kind of object, by kubectl's name for it.
type Kind string

// A workspace has one of each.
const (
	Set    Kind = "statefulset.apps"
	Claim  Kind = "persistentvolumeclaim"
	Secret Kind = "secret"
	Pod    Kind = "pod"
)

// PodName is that of the pod which a workspace's stateful set makes.
func PodName(name string) string { return name + "-0" }

// Apply makes the objects, or changes them to what is given. It keeps no copy of them in an annotation, where a Secret's values would show.
func (c Client) Apply(ctx context.Context, objects ...json.RawMessage) error {
	list, err := json.Marshal(object{"apiVersion": "v1", "kind": "List", "items": objects})
	if err == nil {
		_, err = c.run(ctx, list, "apply", "--server-side", "--force-conflicts", "--field-manager=fr", "--validate=false", "--filename=-")
	}
	return err
}

// Stop has the stateful set give up its pod.
func (c Client) Stop(ctx context.Context, name string) error {
	_, err := c.run(ctx, nil, "patch", string(Set), name, "--type=merge", `--patch={"spec":{"replicas":0}}`)
	return err
}

// Delete begins to delete the objects of those kinds. The stateful set is there until its pod and its revisions are gone.
func (c Client) Delete(ctx context.Context, name string, kinds ...Kind) error {
	args := []string{"delete", "--ignore-not-found", "--wait=false", "--cascade=foreground"}
	for _, kind := range kinds {
		args = append(args, string(kind)+"/"+name)
	}
	_, err := c.run(ctx, nil, args...)
	return err
}

// HowToDelete returns the command with which an operator deletes all of a workspace's objects.
func (c Client) HowToDelete(name string) string {
	return c.CommandLine("delete", "statefulset,pvc,secret", name, "--ignore-not-found")
}

// DeleteUnboundClaim deletes the claim if it never got a volume, since its class and its size can't be changed. No pod may be using it.
func (c Client) DeleteUnboundClaim(ctx context.Context, name string) error {
	claims, err := get[struct{ Spec struct{ VolumeName string } }](ctx, c, string(Claim), name)
	if len(claims) == 0 || claims[0].Spec.VolumeName != "" {
		return err
	} else if err := c.Delete(ctx, name, Claim); err != nil {
		return err
	}
	return c.AwaitGone(ctx, name, Claim)
}

// Existing returns those of the kinds of which the workspace has its object.
func (c Client) Existing(ctx context.Context, name string, kinds ...Kind) ([]Kind, error) {
	args := []string{"get", "--ignore-not-found", "--output=name"}
	for _, kind := range kinds {
		args = append(args, string(kind)+"/"+name)
		if kind == Pod {
			args[len(args)-1] = string(kind) + "/" + PodName(name)
		}
	}
	out, err := c.run(ctx, nil, args...)
	return slices.DeleteFunc(slices.Clone(kinds), func(kind Kind) bool { return !strings.Contains("\n"+out, "\n"+string(kind)+"/") }), err
}

// SetState is a stateful set's.
type SetState struct {
	Metadata struct{ Name string }
	Spec     struct{ Replicas int }
	Status   struct{ ReadyReplicas int }
}

// Sets lists, in one call, the stateful sets of the fr home with that label.
func (c Client) Sets(ctx context.Context, home string) ([]SetState, error) {
	return get[SetState](ctx, c, string(Set), "--selector="+homeLabel+"="+home, "--chunk-size=0")
}
