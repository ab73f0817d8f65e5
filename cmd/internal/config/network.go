package config

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"fr/cmd/internal/network"
	"fr/cmd/internal/textfile"
)

// Network is a network policy, in the operator's settings or in the profiles file. The zero value leaves the network open.
type Network struct {
	Closed bool
	Allow  network.List
}

// With returns the policy that two make together: closed if either is, with the hosts of both.
func (n Network) With(other Network) Network {
	return Network{Closed: n.Closed || other.Closed, Allow: slices.Concat(n.Allow, other.Allow)}
}

// UnmarshalYAML refuses any key but allow, since a mistake here would leave a host in or out unnoticed.
func (n *Network) UnmarshalYAML(node *yaml.Node) error {
	var keys map[string]yaml.Node
	err := node.Decode(&keys)
	allow := keys["allow"]
	if delete(keys, "allow"); err != nil || len(keys) > 0 {
		return textfile.MistakeAt(node, `network takes only a list of hosts, as in network: {allow: [example.com, "*.example.org"]}`)
	}
	if allow.Kind == yaml.AliasNode {
		allow = *allow.Alias
	}
	items := allow.Content
	if allow.Kind != yaml.SequenceNode && !allow.IsZero() {
		items = []*yaml.Node{&allow}
	}
	*n = Network{Closed: true}
	for _, item := range slices.DeleteFunc(slices.Clone(items), textfile.IsNull) {
		var text string
		if item.Decode(&text) != nil {
			return textfile.MistakeAt(item, "expected a host here; write a port without a space, as in example.com:8443")
		}
		rule, err := network.ParseRule(text)
		if err != nil {
			return textfile.MistakeAt(item, err.Error())
		}
		n.Allow = append(n.Allow, rule)
	}
	return nil
}

// CheckNetworkKeys refuses a file in which a network key has no value, as after its list was commented out. The YAML library calls no
// UnmarshalYAML for that, so the network would be open. name identifies the file in errors.
func CheckNetworkKeys(name, text string) (err error) {
	if !strings.Contains(text, "network") {
		return nil
	}
	if document, _ := textfile.ParseYAML(name, text); document != nil { // the caller reports a file that does not parse
		textfile.WalkYAML(document, func(node *yaml.Node) {
			for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
				if key := node.Content[i]; key.Value == "network" && textfile.IsNull(node.Content[i+1]) {
					err = textfile.Invalid(name, key.Line,
						"network has no value; write `network: {allow: []}` to close it, or remove the key")
				}
			}
		})
	}
	return err
}
