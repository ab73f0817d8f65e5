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
	// maxVersionFileSize is the size in bytes of the largest file that is searched for a version.
	maxVersionFileSize = 1 << 20
	// maxSearchDepth is deep enough to find web/package.json, and shallow enough to skip most fixtures and vendored code.
	maxSearchDepth = 2
)

// toolRule says that a repository uses tool if it has a file whose name matches one of the patterns.
type toolRule struct {
	tool     string
	patterns []string
	// version is a regular expression that finds the version in such a file, or "".
	version string
}

const bareVersion = `\A\s*v?(\d+(?:\.\d+){0,2})[ \t]*(?:\n|\z)`

// toolRules are tried in order, and the first match for a tool wins, so the files that give a version come first.
// No rule proposes docker-in-docker, because it makes the container privileged.
var toolRules = []toolRule{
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

// suggestion is a tool, as name or name@version, and the file that suggests it.
type suggestion struct{ tool, file string }

// proposeTools suggests tools for the checkout at dir, whose files are names. It prefers files near the top folder.
func proposeTools(dir string, names []string) []suggestion {
	depth := func(name string) int { return strings.Count(name, "/") }
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return depth(name) > maxSearchDepth })
	slices.SortStableFunc(names, func(a, b string) int { return depth(a) - depth(b) })
	var suggestions []suggestion
	seen := map[string]bool{}
	for _, rule := range toolRules {
		i := slices.IndexFunc(names, rule.matches)
		if i < 0 || seen[rule.tool] {
			continue
		}
		seen[rule.tool] = true
		suggestions = append(suggestions, suggestion{tool: rule.tool + rule.versionIn(filepath.Join(dir, names[i])), file: names[i]})
	}
	return suggestions
}

func (rule toolRule) matches(name string) bool {
	return slices.ContainsFunc(rule.patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, path.Base(name))
		return matched
	})
}

// versionIn returns "@version", or "" if the file specifies no version.
func (rule toolRule) versionIn(file string) string {
	if rule.version == "" {
		return ""
	}
	text, _ := textfile.Read(file, maxVersionFileSize)
	if found := regexp.MustCompile(rule.version).FindStringSubmatch(text); found != nil {
		return "@" + found[1]
	}
	return ""
}

// proposeSecrets returns the variable names in .env.example and .env.sample that look like secrets. It never opens .env itself.
func proposeSecrets(dir string) []string {
	secretLike := regexp.MustCompile(`(?i)(^|_)(TOKEN|SECRET|PASSWORD|KEY)($|_)`)
	samples, _ := secrets.Load(filepath.Join(dir, ".env.example"), filepath.Join(dir, ".env.sample"))
	return slices.DeleteFunc(slices.Sorted(maps.Keys(samples)), func(name string) bool { return !secretLike.MatchString(name) })
}
