package devc

import (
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

// String is the --mount value, with commas and quotes in paths kept as text.
func (m Mount) String() string {
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{m}) // a Builder can't fail
	return strings.TrimSuffix(line.String(), "\n")
}

// IsBind reports whether the source is a host path.
func (m Mount) IsBind() bool { return m.field("type") == "bind" }

// Source is the host path or the volume.
func (m Mount) Source() string { return m.field("source", "src") }

// Target is the path in the container.
func (m Mount) Target() string { return m.field("target", "dst", "destination") }

func (m Mount) field(spellings ...string) string {
	for _, field := range slices.Backward(m) {
		if key, value, _ := strings.Cut(field, "="); slices.Contains(spellings, strings.ToLower(key)) {
			return value
		}
	}
	return ""
}
