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
	// Name and Default are the next two parts of an environment reference, as in ${localEnv:NAME:default}.
	Name, Default string
}

// FromHost reports whether the reference is to one of the host's environment variables.
func (r Reference) FromHost() bool { return r.Kind == "localEnv" || r.Kind == "env" }

// HostValue returns the value of the host's variable, or the default if the variable is unset.
func (r Reference) HostValue() string {
	if value, set := os.LookupEnv(r.Name); set {
		return value
	}
	return r.Default
}

var reference = regexp.MustCompile(`\$\{(.*?)\}`)

// parseReference reads a match of the reference pattern.
func parseReference(raw string) Reference {
	parts := append(strings.Split(raw[len("${"):len(raw)-len("}")], ":"), "", "")
	return Reference{Kind: parts[0], Name: parts[1], Default: parts[2]}
}

// Scan calls plain for each literal piece of text and variable for each reference, in order. raw is the reference as written.
func Scan(text string, plain func(string), variable func(ref Reference, raw string)) {
	end := 0
	for _, at := range reference.FindAllStringIndex(text, -1) {
		plain(text[end:at[0]])
		variable(parseReference(text[at[0]:at[1]]), text[at[0]:at[1]])
		end = at[1]
	}
	plain(text[end:])
}

// Variables holds the values of the devcontainer variables that depend on the workspace.
type Variables struct {
	// LocalName stands for the last part of LocalFolder. It is the repository's name, as it would be in the base checkout.
	LocalFolder, LocalName, ContainerFolder, DevcontainerID string
}

// LocalNameReference is how a profile asks for LocalName.
const LocalNameReference = "${localWorkspaceFolderBasename}"

// Lookup returns the value of a reference, if it is one of the workspace's variables.
func (v Variables) Lookup(ref Reference) (string, bool) {
	value, known := map[string]string{
		"localWorkspaceFolder":             v.LocalFolder,
		"localWorkspaceFolderBasename":     v.LocalName,
		"containerWorkspaceFolder":         v.ContainerFolder,
		"containerWorkspaceFolderBasename": path.Base(v.ContainerFolder),
		"devcontainerId":                   v.DevcontainerID,
	}[ref.Kind]
	return value, known
}

// Expand replaces references to the workspace's variables and to the host's environment. It leaves other references as they
// are.
func (v Variables) Expand(text string) string { return v.expand(text, true) }

// ExpandFolders replaces only the workspace's variables. It is for text that will be stored, which must not contain values
// from the host's environment.
func (v Variables) ExpandFolders(text string) string { return v.expand(text, false) }

func (v Variables) expand(text string, host bool) string {
	return reference.ReplaceAllStringFunc(text, func(raw string) string {
		ref := parseReference(raw)
		if value, known := v.Lookup(ref); known {
			return value
		} else if host && ref.FromHost() {
			return ref.HostValue()
		}
		return raw
	})
}

// ExpandAll calls Expand for each text.
func (v Variables) ExpandAll(texts []string) []string {
	expanded := make([]string, len(texts))
	for i, text := range texts {
		expanded[i] = v.Expand(text)
	}
	return expanded
}
