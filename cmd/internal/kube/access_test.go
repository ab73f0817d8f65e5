package kube

import (
	"os"
	"reflect"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestRoleIsTheExample(t *testing.T) {
	text, err := os.ReadFile("../../../docs/examples/kubernetes-role.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var role struct {
		Rules []struct {
			Groups           []string `yaml:"apiGroups"`
			Resources, Verbs []string
		}
	}
	if err := yaml.Unmarshal(text, &role); err != nil {
		t.Fatal(err)
	}
	var documented []Rule
	for _, rule := range role.Rules {
		for _, group := range rule.Groups {
			for _, resource := range rule.Resources {
				documented = append(documented, Rule{group, resource, rule.Verbs})
			}
		}
	}
	if !reflect.DeepEqual(documented, Role) {
		t.Errorf("the example has\n%v\nbut fr checks\n%v", documented, Role)
	}
}
