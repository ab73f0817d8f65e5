package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// This file has the permissions that this package's calls need, and asks what a cluster offers.

// Rule is one of a role's. Group is "" for the core API.
type Rule struct {
	Group, Resource string
	Verbs           []string
}

// Role is all that fr needs in a namespace. docs/examples/kubernetes-role.yaml has the same rules.
var Role = []Rule{
	{"apps", "statefulsets", []string{"get", "list", "create", "patch", "delete"}},
	{"", "persistentvolumeclaims", []string{"get", "create", "patch", "delete"}},
	{"", "secrets", []string{"get", "create", "patch", "delete"}},
	{"", "pods", []string{"get"}},
	{"", "pods/exec", []string{"get", "create"}},
	{"", "pods/portforward", []string{"get", "create"}},
	{"", "events", []string{"list"}},
}

// String gives the verbs and then the resource, as in "get/list pods".
func (r Rule) String() string { return strings.Join(r.Verbs, "/") + " " + r.Resource }

// Denied returns the part of Role that the client's user lacks.
func (c Client) Denied(ctx context.Context) (denied []Rule, _ error) {
	var reviews []object
	for _, rule := range Role {
		resource, subresource, _ := strings.Cut(rule.Resource, "/")
		for _, verb := range rule.Verbs {
			reviews = append(reviews, object{
				"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview",
				"spec": object{"resourceAttributes": object{
					"namespace": c.Namespace, "group": rule.Group, "resource": resource, "subresource": subresource, "verb": verb,
				}},
			})
		}
	}
	list, _ := json.Marshal(object{"apiVersion": "v1", "kind": "List", "items": reviews}) // plain data can't fail
	out, err := c.run(ctx, list, "create", "--validate=false", "--filename=-", `--output=jsonpath={.status.allowed}{"\n"}`)
	if err != nil {
		return nil, err
	}
	answers := strings.Fields(out)
	if len(answers) != len(reviews) {
		return nil, fmt.Errorf("kubectl gave %d answers to %d questions about permissions", len(answers), len(reviews))
	}
	for _, rule := range Role {
		missing := Rule{Group: rule.Group, Resource: rule.Resource}
		for i, verb := range rule.Verbs {
			if answers[i] != "true" {
				missing.Verbs = append(missing.Verbs, verb)
			}
		}
		if answers = answers[len(rule.Verbs):]; missing.Verbs != nil {
			denied = append(denied, missing)
		}
	}
	return denied, nil
}

// HasNamespace reports whether the client's namespace exists. Role does not allow this call.
func (c Client) HasNamespace(ctx context.Context) (bool, error) {
	found, err := get[struct{}](ctx, c, "namespace", c.Namespace)
	return len(found) > 0, err
}

// StorageClasses returns the names of all, and of the default one or "". Role does not allow this call.
func (c Client) StorageClasses(ctx context.Context) (names []string, byDefault string, _ error) {
	type class struct {
		Metadata struct {
			Name        string
			Annotations map[string]string
		}
	}
	classes, err := get[class](ctx, c, "storageclasses.storage.k8s.io", "--sort-by=.metadata.creationTimestamp")
	for _, class := range classes {
		names = append(names, class.Metadata.Name)
		if class.Metadata.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" { // the newest wins
			byDefault = class.Metadata.Name
		}
	}
	slices.Sort(names)
	return names, byDefault, err
}
