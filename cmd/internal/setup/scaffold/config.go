package scaffold

import (
	"cmp"
	"encoding/json"
	"strings"
)

// options are the settings of one feature.
type options map[string]optionValue

// optionValue is encoded as a JSON string, except for "true", which is encoded as a boolean.
type optionValue string

func (v optionValue) MarshalJSON() ([]byte, error) {
	if v == "true" {
		return []byte(v), nil
	}
	return json.Marshal(string(v))
}

// renderConfig returns the text of the profile's devcontainer.json. It has no mounts and no env-file,
// because fr adds those when it starts a container. The file therefore also works in an editor.
func renderConfig(request Request) (string, error) {
	features, err := featuresFor(request.Tools, request.Features)
	if err != nil {
		return "", err
	}
	var ports []uint16
	for _, port := range union(request.Ports, nil) {
		ports = append(ports, portNumber(port))
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(struct {
		Name     string             `json:"name"`
		Image    string             `json:"image"`
		Features map[string]options `json:"features,omitempty"`
		Ports    []uint16           `json:"forwardPorts,omitempty"`
	}{request.Profile, cmp.Or(request.Image, DefaultImage), features, ports})
	return text.String(), err
}
