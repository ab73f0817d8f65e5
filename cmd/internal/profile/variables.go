package profile

import (
	"os"
	"path"
	"regexp"
	"strings"
)

// Reference is a ${variable} in a devcontainer.json.
type Reference struct {
	// Kind is the text before the first colon, such as "localEnv".
	Kind string
	// Name and Default follow it, for the kinds that stand for an environment.
	Name, Default string
}

// FromHost reports whether it stands for one of the host's variables.
func (r Reference) FromHost() bool { return r.Kind == "localEnv" || r.Kind == "env" }

// HostValue is the value of a reference that is FromHost.
func (r Reference) HostValue() string {
	if value, set := os.LookupEnv(r.Name); set {
		return value
	}
	return r.Default
}

var reference = regexp.MustCompile(`\$\{(.*?)\}`)

// Scan splits text, in order, into plain pieces and references. raw is the reference as written.
func Scan(text string, plain func(string), variable func(ref Reference, raw string)) {
	end := 0
	for _, at := range reference.FindAllStringSubmatchIndex(text, -1) {
		plain(text[end:at[0]])
		parts := append(strings.Split(text[at[2]:at[3]], ":"), "", "")
		variable(Reference{Kind: parts[0], Name: parts[1], Default: parts[2]}, text[at[0]:at[1]])
		end = at[1]
	}
	plain(text[end:])
}

// Variables is the values that depend on the workspace.
type Variables struct{ LocalFolder, ContainerFolder, DevcontainerID string }

// Lookup returns the value of a reference to one of them.
func (v Variables) Lookup(ref Reference) (string, bool) {
	value, known := map[string]string{
		"localWorkspaceFolder":             v.LocalFolder,
		"localWorkspaceFolderBasename":     path.Base(v.LocalFolder),
		"containerWorkspaceFolder":         v.ContainerFolder,
		"containerWorkspaceFolderBasename": path.Base(v.ContainerFolder),
		"devcontainerId":                   v.DevcontainerID,
	}[ref.Kind]
	return value, known
}

// Expand fills in those values and the host's variables, and leaves any other reference.
func (v Variables) Expand(text string) string { return v.expand(text, true) }

// ExpandFolders leaves the host's variables too, for a text that will be stored.
func (v Variables) ExpandFolders(text string) string { return v.expand(text, false) }

func (v Variables) expand(text string, host bool) string {
	var result strings.Builder
	Scan(text, func(piece string) { result.WriteString(piece) }, func(ref Reference, raw string) {
		if value, known := v.Lookup(ref); known {
			raw = value
		} else if host && ref.FromHost() {
			raw = ref.HostValue()
		}
		result.WriteString(raw)
	})
	return result.String()
}

// ExpandAll is Expand for each of a list.
func (v Variables) ExpandAll(texts []string) []string {
	expanded := make([]string, len(texts))
	for i, text := range texts {
		expanded[i] = v.Expand(text)
	}
	return expanded
}
