package prepare

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/textfile"
	"fr/state/safefs"
)

// maxBuildFile is the limit for a Makefile, package.json or pyproject.toml. A larger one is passed over.
const maxBuildFile = 4 << 20

// buildFiles is the files at the top of a checkout.
type buildFiles string

func (dir buildFiles) has(name string) bool {
	present, _ := safefs.Exists(filepath.Join(string(dir), name))
	return present
}

// read returns "" for a file that can't be read, which then suggests nothing.
func (dir buildFiles) read(name string) string {
	data, _ := safefs.ReadFileIn(string(dir), name, maxBuildFile)
	return textfile.Text(data)
}

// prefer returns the first command whose file is present, from pairs of file and command.
func (dir buildFiles) prefer(usual string, pairs ...string) string {
	for pair := range slices.Chunk(pairs, 2) {
		if dir.has(pair[0]) {
			return pair[1]
		}
	}
	return usual
}

// detectBaseline proposes the command that runs a repository's tests. A Makefile
// comes first, since it usually wraps the language's own tool.
func detectBaseline(checkout string) command {
	dir := buildFiles(checkout)
	makefile := dir.prefer("Makefile", "GNUmakefile", "GNUmakefile", "Makefile", "Makefile", "makefile", "makefile")
	targets := makeTargets(dir.read(makefile))
	pytest := dir.prefer("python3 -m pytest", "uv.lock", "uv run pytest", "poetry.lock", "poetry run pytest")
	for _, candidate := range []struct {
		command
		applies bool
	}{
		{command{"make test", makefile}, slices.Contains(targets, "test")},
		{command{"make check", makefile}, slices.Contains(targets, "check")},
		{command{"go test ./...", "go.mod"}, true},
		{command{"cargo test", "Cargo.toml"}, true},
		{command{
			dir.prefer("npm test", "pnpm-lock.yaml", "pnpm test", "yarn.lock", "yarn test", "bun.lock", "bun run test", "bun.lockb", "bun run test"),
			"package.json",
		}, hasTestScript(dir.read("package.json"))},
		{command{pytest, "pytest.ini"}, true},
		{command{pytest, "pyproject.toml"}, strings.Contains(dir.read("pyproject.toml"), "pytest")},
		{command{"tox", "tox.ini"}, true},
		{command{dir.prefer("mvn", "mvnw", "./mvnw") + " -B test", "pom.xml"}, true},
		{command{dir.prefer("gradle", "gradlew", "./gradlew") + " test", "build.gradle"}, true},
		{command{dir.prefer("gradle", "gradlew", "./gradlew") + " test", "build.gradle.kts"}, true},
	} {
		if candidate.applies && dir.has(candidate.file) {
			return candidate.command
		}
	}
	return command{}
}

// makeTargets lists the targets that a Makefile spells out. Asking make would run the file's code.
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
	_ = json.Unmarshal([]byte(manifest), &parsed) // npm could not read it either
	return parsed.Scripts.Test != "" && !strings.Contains(parsed.Scripts.Test, "no test specified")
}
