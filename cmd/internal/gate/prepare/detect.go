package prepare

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/textfile"
	"fr/state/safefs"
)

// maxBuildFile is the size limit of a Makefile, package.json or pyproject.toml. A larger file is not read.
const maxBuildFile = 4 << 20

// buildFiles is the top folder of a checkout, where its build files are.
type buildFiles string

func (dir buildFiles) has(name string) bool {
	present, _ := safefs.Exists(filepath.Join(string(dir), name))
	return present
}

// read returns a file's text, or "" if it can't be read.
func (dir buildFiles) read(name string) string {
	data, _ := safefs.ReadFileIn(string(dir), name, maxBuildFile)
	return textfile.Text(data)
}

// pick returns the text of the first option whose file is present, or else fallback.
func (dir buildFiles) pick(fallback string, options ...command) string {
	for _, option := range options {
		if dir.has(option.file) {
			return option.text
		}
	}
	return fallback
}

// detectBaseline proposes the command that runs a repository's tests. A Makefile
// comes first, since it usually wraps the language's own tool.
func detectBaseline(checkout string) command {
	dir := buildFiles(checkout)
	makefile, targets := dir.makefile()
	pytest := dir.pick("python3 -m pytest", command{"uv run pytest", "uv.lock"}, command{"poetry run pytest", "poetry.lock"})
	for _, candidate := range []struct {
		command
		applies bool
	}{
		{command{"make test", makefile}, slices.Contains(targets, "test")},
		{command{"make check", makefile}, slices.Contains(targets, "check")},
		{command{goTest, "go.mod"}, true},
		{command{cargoTest, "Cargo.toml"}, true},
		{command{dir.nodeTest(), "package.json"}, hasTestScript(dir.read("package.json"))},
		{command{pytest, "pytest.ini"}, true},
		{command{pytest, "pyproject.toml"}, strings.Contains(dir.read("pyproject.toml"), "pytest")},
		{command{"tox", "tox.ini"}, true},
		{command{dir.mavenTest(), "pom.xml"}, true},
		{command{dir.gradleTest(), "build.gradle"}, true},
		{command{dir.gradleTest(), "build.gradle.kts"}, true},
	} {
		if candidate.applies && dir.has(candidate.file) {
			return candidate.command
		}
	}
	return command{}
}

const (
	goTest    = "go test ./..."
	cargoTest = "cargo test"
)

func (dir buildFiles) nodeTest() string {
	return dir.pick("npm test", command{"pnpm test", "pnpm-lock.yaml"}, command{"yarn test", "yarn.lock"},
		command{"bun run test", "bun.lock"}, command{"bun run test", "bun.lockb"})
}

func (dir buildFiles) mavenTest() string {
	return dir.pick("mvn", command{"./mvnw", "mvnw"}) + " -B test"
}

func (dir buildFiles) gradleTest() string {
	return dir.pick("gradle", command{"./gradlew", "gradlew"}) + " test"
}

// makefile returns the name of the file that make would read, and its targets.
func (dir buildFiles) makefile() (name string, targets []string) {
	names := []string{"GNUmakefile", "Makefile", "makefile"}
	name = names[max(0, slices.IndexFunc(names, dir.has))] // if none exists, any name reads as empty
	return name, makeTargets(dir.read(name))
}

// makeTargets lists the targets that are written literally in a Makefile. Asking make would run code from the file.
func makeTargets(text string) []string {
	var targets []string
	for line := range strings.Lines(text) {
		names, rest, isRule := strings.Cut(line, ":")
		if isRule && line[0] != '\t' && !strings.ContainsAny(names, "=#") && !strings.HasPrefix(strings.TrimLeft(rest, ":"), "=") {
			targets = append(targets, strings.Fields(names)...)
		}
	}
	return targets
}

func hasTestScript(manifest string) bool {
	var parsed struct {
		Scripts struct {
			Test string `json:"test"`
		} `json:"scripts"`
	}
	_ = json.Unmarshal([]byte(manifest), &parsed) // npm can't run a broken manifest either
	return parsed.Scripts.Test != "" && !strings.Contains(parsed.Scripts.Test, "no test specified")
}
