package profile

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"fr/cmd/internal/textfile"
)

// Warm turns warm starts on for a profile. The zero value leaves them off.
type Warm struct {
	// Key has patterns for the files that decide what the setup installs.
	Key []string
}

// IsOn reports whether the profile has warm starts.
func (w Warm) IsOn() bool { return len(w.Key) > 0 }

// UnmarshalYAML reads `{key: [FILE, …]}`, or false.
func (w *Warm) UnmarshalYAML(node *yaml.Node) error {
	const expected = "warm needs the files that decide what the setup installs, as in warm: {key: [package-lock.json]}"
	var isOn bool
	if node.Decode(&isOn) == nil && !isOn {
		return nil
	}
	var keys map[string]yaml.Node
	err := node.Decode(&keys)
	key, one := keys["key"], ""
	if key.Decode(&one) != nil {
		var entries []yaml.Node
		err = errors.Join(err, key.Decode(&entries), key.Decode(&w.Key))
		if len(entries) != len(w.Key) {
			return textfile.MistakeAt(&key, expected)
		}
	} else if one != "" {
		w.Key = []string{one}
	}
	if err != nil || len(keys) != 1 || len(w.Key) == 0 {
		return textfile.MistakeAt(node, expected)
	}
	for i, pattern := range w.Key {
		w.Key[i] = path.Clean(strings.TrimSpace(pattern))
		if problem := CheckKeyPattern(w.Key[i]); problem != "" {
			return textfile.MistakeAt(&key, problem)
		}
	}
	w.Key = slices.Compact(slices.Sorted(slices.Values(w.Key)))
	return nil
}

// CheckKeyPattern says what is wrong with an entry of a warm key, or returns "".
func CheckKeyPattern(pattern string) string {
	switch _, err := path.Match(pattern, ""); {
	case !filepath.IsLocal(pattern) || pattern == ".":
		return "each key of warm must be a path within the repository, such as web/package-lock.json"
	case err != nil || strings.Contains(pattern, "**") || strings.Contains(pattern, `\`):
		return "a key of warm has / between its folders, and a * stands for part of one name, as in packages/*/package.json"
	}
	return ""
}
