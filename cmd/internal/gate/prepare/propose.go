package prepare

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// NoTests is the baseline that `fr init` gives a project without tests. `fr prepare` replaces it with the tests once it finds some.
const NoTests = "echo no tests yet"

// Proposal is what a repository's build files suggest for its profile.
type Proposal struct {
	// Setup and Baseline are "" if nothing suggests one.
	Setup, Baseline string
	// Tools are those that the commands need, as `fr init` names them.
	Tools []string
	// Outputs has ignore patterns for what the commands write into the checkout. Each is a plain name, or has * for part of one.
	Outputs []string
	// Broken names the build files that could not be parsed, so that the commands may be wrong.
	Broken []string
}

// Propose reads the build files at the top of a checkout. It leaves out the languages whose tool is not wanted.
func Propose(checkout string, wanted func(tool string) bool) Proposal {
	dir := buildFiles(checkout)
	detected := detectBaseline(checkout)
	_, targets := dir.makefile()
	usesMake := strings.HasPrefix(detected.text, "make ")
	var all Proposal
	var setups []string
	for _, language := range []Proposal{dir.golang(), dir.rust(), dir.node(), dir.python(), dir.java()} {
		if len(language.Tools) == 0 || !wanted(language.Tools[0]) {
			continue
		}
		all.Tools, all.Outputs = append(all.Tools, language.Tools...), append(all.Outputs, language.Outputs...)
		all.Broken = append(all.Broken, language.Broken...)
		all.Baseline = cmp.Or(all.Baseline, language.Baseline)
		if language.Setup != "" {
			setups = append(setups, language.Setup)
		}
	}
	all.Setup = strings.Join(setups, " && ")
	// `make install` is left out, since it usually installs the project on the machine.
	if i := slices.IndexFunc(targets, func(t string) bool { return t == "setup" || t == "bootstrap" || t == "deps" }); i >= 0 {
		all.Setup = "make " + targets[i]
	}
	if usesMake {
		all.Baseline = detected.text
	}
	// A Makefile or a script that calls pytest must find the one in the virtual environment. One that make sets up may have none.
	switch hasVenv := strings.Contains(all.Setup, makeVenv); {
	case usesMake && hasVenv:
		all.Baseline = ". .venv/bin/activate && " + all.Baseline
	case usesMake && strings.Contains(all.Setup, "uv sync"):
		all.Baseline = "uv run " + all.Baseline
	case usesMake && strings.Contains(all.Setup, "poetry install"):
		all.Baseline = "poetry run " + all.Baseline
	case !hasVenv && strings.HasPrefix(all.Baseline, venvPython):
		all.Baseline = "PATH=.venv/bin:$PATH python3" + strings.TrimPrefix(all.Baseline, venvPython)
	}
	return all
}

func (dir buildFiles) golang() Proposal {
	if !dir.has("go.mod") {
		return Proposal{}
	}
	return Proposal{Tools: []string{"go"}, Setup: "go mod download", Baseline: goTest}
}

func (dir buildFiles) rust() Proposal {
	if !dir.has("Cargo.toml") {
		return Proposal{}
	}
	p := Proposal{Tools: []string{"rust"}, Setup: "cargo fetch", Baseline: cargoTest, Outputs: []string{"/target/"}}
	if !dir.has("Cargo.lock") {
		p.Outputs = append(p.Outputs, "/Cargo.lock")
	}
	return p
}

func (dir buildFiles) java() Proposal {
	switch {
	case dir.has("pom.xml"):
		return Proposal{Tools: []string{"java", "maven"}, Baseline: dir.mavenTest(), Outputs: []string{"target/"}}
	case dir.has("build.gradle") || dir.has("build.gradle.kts"):
		return Proposal{Tools: []string{"java"}, Baseline: dir.gradleTest(), Outputs: []string{"/.gradle/", "/build/"}}
	}
	return Proposal{}
}

// node proposes an install that changes no lock file, and makes none.
func (dir buildFiles) node() Proposal {
	if !dir.has("package.json") {
		return Proposal{}
	}
	p := Proposal{Tools: []string{"node"}, Outputs: []string{"node_modules/"}}
	manifest := dir.read("package.json")
	if !json.Valid([]byte(manifest)) {
		p.Broken = []string{"package.json"}
	} else if hasTestScript(manifest) {
		p.Baseline = dir.nodeTest()
	}
	unlocked := ""
	if regexp.MustCompile(`"(dependencies|devDependencies|workspaces)"`).MatchString(manifest) {
		unlocked = "npm install --no-package-lock"
	}
	yarn := dir.pick("yarn install --frozen-lockfile", command{"yarn install --immutable", ".yarnrc.yml"})
	p.Setup = dir.pick(unlocked, command{"pnpm install --frozen-lockfile", "pnpm-lock.yaml"}, command{yarn, "yarn.lock"},
		command{"bun install --frozen-lockfile", "bun.lock"}, command{"bun install --frozen-lockfile", "bun.lockb"},
		command{"npm ci", "package-lock.json"}, command{"npm ci", "npm-shrinkwrap.json"})
	return p
}

const (
	makeVenv   = "python3 -m venv .venv"
	venvPython = ".venv/bin/python"
)

// python installs into a virtual environment in the checkout, so that on the host a workspace changes no other's packages.
func (dir buildFiles) python() Proposal {
	requirements := slices.DeleteFunc([]string{
		"requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt", "requirements-test.txt",
		"test-requirements.txt", "requirements/dev.txt", "requirements/test.txt",
	}, func(name string) bool { return !dir.has(name) })
	signs := []string{"pyproject.toml", "setup.py", "manage.py", "pytest.ini", "tox.ini"}
	if len(requirements) == 0 && !slices.ContainsFunc(signs, dir.has) {
		return Proposal{}
	}
	p := Proposal{Tools: []string{"python"}, Outputs: []string{"/.venv/", "__pycache__/"}}
	project := dir.read("pyproject.toml")
	var install []string
	installed := ""
	for _, name := range requirements {
		install, installed = append(install, "-r "+name), installed+dir.read(name)
	}
	tests := dir.pythonTests(installed + project)
	run := venvPython + " "
	switch {
	case dir.has("uv.lock"):
		p.Tools, p.Setup, run = append(p.Tools, "uv"), "uv sync --frozen", "uv run --frozen python "
	case dir.has("poetry.lock"), len(requirements) == 0 && strings.Contains(project, "[tool.poetry.dependencies]"):
		p.Setup, run = "poetry install", "poetry run python "
		if !dir.has("poetry.lock") {
			p.Outputs = append(p.Outputs, "/poetry.lock")
		}
	default:
		if len(requirements) == 0 && (dir.has("setup.py") || strings.Contains(project, "[project]")) {
			install = append(install, "-e "+editable(project))
		}
		if tool := strings.TrimPrefix(tests, "-m "); (tool == "pytest" || tool == "tox") && !strings.Contains(installed, tool) {
			install = append(install, tool)
		}
		if len(install) > 0 {
			p.Setup = makeVenv + " && .venv/bin/pip install " + strings.Join(install, " ")
		}
	}
	if project != "" || dir.has("setup.py") {
		p.Outputs = append(p.Outputs, "*.egg-info/")
	}
	if tests == "-m tox" {
		p.Outputs = append(p.Outputs, "/.tox/")
	}
	if tests != "" {
		p.Baseline = run + tests
	}
	return p
}

// editable returns pip's argument for the project itself, with its extra for development if it has one.
func editable(project string) string {
	_, extras, _ := strings.Cut(project, "[project.optional-dependencies]")
	extras, _, _ = strings.Cut(extras, "\n[")
	if found := regexp.MustCompile(`(?m)^(dev|tests?|testing)\s*=`).FindStringSubmatch(extras); found != nil {
		return "'.[" + found[1] + "]'"
	}
	return "."
}

// pythonTests returns Python's arguments for running the tests, or "". dependencies is the text of the files that list those.
func (dir buildFiles) pythonTests(dependencies string) string {
	switch {
	case dir.has("pytest.ini") || dir.has("conftest.py") || strings.Contains(dependencies, "pytest"):
		return "-m pytest"
	case dir.has("manage.py"):
		return "manage.py test"
	}
	// unittest would skip a test that is a plain function, and pytest runs both kinds.
	needsPytest := regexp.MustCompile(`(?m)^(?:(?:async )?def test|(?:import|from) pytest\b)`).MatchString
	for _, folder := range []string{"tests", "test", "."} {
		var text strings.Builder
		names := dir.glob(path.Join(folder, "test*.py"))
		for _, name := range names {
			text.WriteString(dir.read(name) + "\n")
		}
		if strings.Contains(text.String(), "TestCase") && !needsPytest(text.String()) {
			return strings.TrimSuffix("-m unittest discover -s "+folder, " discover -s .")
		} else if len(names) > 0 {
			return "-m pytest"
		}
	}
	if !dir.has("tox.ini") && len(dir.glob("tests/*/test_*.py"))+len(dir.glob("tests/*_test.py")) > 0 {
		return "-m pytest"
	}
	return dir.pick("", command{"-m tox", "tox.ini"})
}

func (dir buildFiles) glob(pattern string) []string {
	names, _ := fs.Glob(os.DirFS(string(dir)), pattern) // every pattern is valid
	return names
}
