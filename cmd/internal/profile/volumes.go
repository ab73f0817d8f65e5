package profile

import (
	"go.yaml.in/yaml/v3"

	"fr/cmd/internal/textfile"
)

// Scope says who uses a named volume.
type Scope string

// A Private volume belongs to one workspace, and is removed with it.
const (
	Shared  Scope = "shared"
	Private Scope = "private"
)

// Volumes has the scopes that the profiles file sets, by the volume's name.
type Volumes map[string]Scope

// UnmarshalYAML reads entries such as `pip-cache: shared`, and such as `shared: [pip-cache]`.
func (v *Volumes) UnmarshalYAML(node *yaml.Node) error {
	const expected = "volumes must give each name a scope, as in `pip-cache: shared` or `db-data: private`"
	if node.Kind != yaml.MappingNode {
		return textfile.MistakeAt(node, expected)
	}
	*v = Volumes{}
	for i := 0; i < len(node.Content); i += 2 {
		names, scope := node.Content[i:i+1], node.Content[i+1]
		if scope.Kind == yaml.SequenceNode {
			names, scope = scope.Content, names[0]
		}
		for _, name := range names {
			if _, repeated := (*v)[name.Value]; repeated {
				return textfile.MistakeAt(name, "this volume is listed twice")
			} else if name.Value == "" || (Scope(scope.Value) != Shared && Scope(scope.Value) != Private) {
				return textfile.MistakeAt(name, expected)
			}
			(*v)[name.Value] = Scope(scope.Value)
		}
	}
	return nil
}
