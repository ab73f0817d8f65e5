package scaffold

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/lazy"
	"fr/cmd/internal/profile/secrets"
	"fr/cmd/internal/textfile"
)

const (
	// maxClue is the largest file that is searched for a version.
	maxClue = 1 << 20
	// clueDepth finds web/package.json, and leaves out most fixtures and vendored code.
	clueDepth = 2
)

// clue is the files that show a tool to be in use.
type clue struct {
	tool     string
	patterns []string
	// version finds the version in such a file, or is nil.
	version lazy.Regexp
}

var bareVersion = lazy.MustCompile(`\A\s*v?(\d+(?:\.\d+){0,2})[ \t]*(?:\n|\z)`)

// clues are in the order in which a version counts. None proposes
// docker-in-docker, which makes the container privileged.
var clues = []clue{
	{"go", []string{"go.work", "go.mod"}, lazy.MustCompile(`(?m)^go[ \t]+(\d+\.\d+)`)},
	{"node", []string{".nvmrc", ".node-version"}, bareVersion},
	{"node", []string{"package.json"}, nil},
	{"python", []string{".python-version"}, bareVersion},
	{"python", []string{"pyproject.toml", "requirements*.txt", "setup.py", "Pipfile", "uv.lock"}, nil},
	{"uv", []string{"uv.lock", "uv.toml"}, nil},
	{"rust", []string{"rust-toolchain.toml"}, lazy.MustCompile(`(?m)^\s*channel\s*=\s*"(\d+(?:\.\d+){1,2})"`)},
	{"rust", []string{"Cargo.toml"}, nil},
	{"java", []string{".java-version"}, bareVersion},
	{"java", []string{"pom.xml"}, lazy.MustCompile(`<(?:maven\.compiler\.release|java\.version)>(?:1\.)?(\d+)<`)},
	{"java", []string{"build.gradle", "build.gradle.kts"}, nil},
	{"maven", []string{"pom.xml"}, nil},
	{"terraform", []string{".terraform-version"}, bareVersion},
	{"terraform", []string{"*.tf"}, nil},
	{"kubectl", []string{"kustomization.yaml", "Chart.yaml", "skaffold.yaml"}, nil},
}

// finding is a tool, as name or name@version, and the file that suggests it.
type finding struct{ tool, file string }

// proposeTools reads the named files of the checkout at dir.
func proposeTools(dir string, names []string) []finding {
	depth := func(name string) int { return strings.Count(name, "/") }
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return depth(name) > clueDepth })
	slices.SortStableFunc(names, func(a, b string) int { return depth(a) - depth(b) })
	var findings []finding
	seen := map[string]bool{}
	for _, c := range clues {
		i := slices.IndexFunc(names, c.matches)
		if i < 0 || seen[c.tool] {
			continue
		}
		seen[c.tool] = true
		findings = append(findings, finding{tool: c.tool + c.versionIn(filepath.Join(dir, names[i])), file: names[i]})
	}
	return findings
}

func (c clue) matches(name string) bool {
	return slices.ContainsFunc(c.patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, path.Base(name))
		return matched
	})
}

// versionIn returns "@version", or "" when the file does not tell.
func (c clue) versionIn(file string) string {
	if c.version == nil {
		return ""
	}
	text, _ := textfile.Read(file, maxClue)
	if found := c.version().FindStringSubmatch(text); found != nil {
		return "@" + found[1]
	}
	return ""
}

var secretLike = lazy.MustCompile(`(?i)(^|_)(TOKEN|SECRET|PASSWORD|KEY)($|_)`)

// proposeSecrets takes names from a sample env-file. It never opens .env itself.
func proposeSecrets(dir string) []string {
	samples, _ := secrets.Load(filepath.Join(dir, ".env.example"), filepath.Join(dir, ".env.sample"))
	return slices.DeleteFunc(slices.Sorted(maps.Keys(samples)), func(name string) bool { return !secretLike.MatchString(name) })
}
