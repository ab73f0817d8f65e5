package devc

import (
	"cmp"
	"encoding/csv"
	"slices"
	"strings"
)

// Mount is the fields of a `docker run --mount` value, such as "type=bind".
type Mount []string

// Bind is the mount of a host path.
func Bind(source, target string) Mount {
	return Mount{"type=bind", "source=" + source, "target=" + target}
}

// ReadOnly returns the mount made read-only.
func (m Mount) ReadOnly() Mount { return append(slices.Clip(m), "readonly") }

// ParseMount splits a --mount value, which is one line of CSV.
func ParseMount(text string) (Mount, error) {
	return csv.NewReader(strings.NewReader(text)).Read()
}

// String returns the --mount value. It quotes fields, so that a comma or a quote in a path can't start another field.
func (m Mount) String() string {
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{m}) // a Builder can't fail
	return strings.TrimSuffix(line.String(), "\n")
}

// Type is "bind", "volume" or "tmpfs".
func (m Mount) Type() string { return cmp.Or(strings.ToLower(m.field("type")), "volume") }

// IsBind reports whether the source is a host path.
func (m Mount) IsBind() bool { return m.Type() == "bind" }

// IsReadOnly reports whether the container may not write to it.
func (m Mount) IsReadOnly() bool {
	return slices.ContainsFunc(m, func(field string) bool {
		key, value, _ := strings.Cut(strings.ToLower(field), "=")
		return (key == "readonly" || key == "ro") && value != "false" && value != "0"
	})
}

// Rebound returns the mount with another source and target.
func (m Mount) Rebound(source, target string) Mount {
	kept := slices.DeleteFunc(slices.Clone(m), func(field string) bool {
		key, _, _ := strings.Cut(strings.ToLower(field), "=")
		return slices.Contains([]string{"source", "src", "target", "dst", "destination"}, key)
	})
	return append(kept, "source="+source, "target="+target)
}

// Source is the host path or the volume.
func (m Mount) Source() string { return m.field("source", "src") }

// Target is the path in the container.
func (m Mount) Target() string { return m.field("target", "dst", "destination") }

// field returns the value of the last field that has one of the spellings as its key, as Docker does.
func (m Mount) field(spellings ...string) string {
	for _, field := range slices.Backward(m) {
		if key, value, _ := strings.Cut(field, "="); slices.Contains(spellings, strings.ToLower(key)) {
			return value
		}
	}
	return ""
}
