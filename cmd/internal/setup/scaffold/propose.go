package scaffold

import (
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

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
	// version is a regular expression that finds the version in such a file, or "".
	version string
}

const bareVersion = `\A\s*v?(\d+(?:\.\d+){0,2})[ \t]*(?:\n|\z)`

// clues are in the order in which a version counts. None proposes
// docker-in-docker, which makes the container privileged.
var clues = []clue{
	{"go", []string{"go.work", "go.mod"}, `(?m)^go[ \t]+(\d+\.\d+)`},
	{"node", []string{".nvmrc", ".node-version"}, bareVersion},
	{"node", []string{"package.json"}, ""},
	{"python", []string{".python-version"}, bareVersion},
	{"python", []string{"pyproject.toml", "requirements*.txt", "setup.py", "Pipfile", "uv.lock"}, ""},
	{"uv", []string{"uv.lock", "uv.toml"}, ""},
	{"rust", []string{"rust-toolchain.toml"}, `(?m)^\s*channel\s*=\s*"(\d+(?:\.\d+){1,2})"`},
	{"rust", []string{"Cargo.toml"}, ""},
	{"java", []string{".java-version"}, bareVersion},
	{"java", []string{"pom.xml"}, `<(?:maven\.compiler\.release|java\.version)>(?:1\.)?(\d+)<`},
	{"java", []string{"build.gradle", "build.gradle.kts"}, ""},
	{"maven", []string{"pom.xml"}, ""},
	{"terraform", []string{".terraform-version"}, bareVersion},
	{"terraform", []string{"*.tf"}, ""},
	{"kubectl", []string{"kustomization.yaml", "Chart.yaml", "skaffold.yaml"}, ""},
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
	if c.version == "" {
		return ""
	}
	text, _ := textfile.Read(file, maxClue)
	if found := regexp.MustCompile(c.version).FindStringSubmatch(text); found != nil {
		return "@" + found[1]
	}
	return ""
}

// proposeSecrets takes names from a sample env-file. It never opens .env itself.
func proposeSecrets(dir string) []string {
	secretLike := regexp.MustCompile(`(?i)(^|_)(TOKEN|SECRET|PASSWORD|KEY)($|_)`)
	samples, _ := secrets.Load(filepath.Join(dir, ".env.example"), filepath.Join(dir, ".env.sample"))
	return slices.DeleteFunc(slices.Sorted(maps.Keys(samples)), func(name string) bool { return !secretLike.MatchString(name) })
}
