package prepare

import (
	"os"
	"path/filepath"
	"testing"
)

func TestPropose(t *testing.T) {
	type files = map[string]string
	const pip, script = "python3 -m venv .venv && .venv/bin/pip install ", `{"scripts": {"test": "jest"}}`
	for name, c := range map[string]struct {
		files           files
		setup, baseline string
	}{
		"nothing":    {files{}, "", ""},
		"pnpm":       {files{"package.json": script, "pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile", "pnpm test"},
		"newer yarn": {files{"package.json": script, "yarn.lock": "", ".yarnrc.yml": ""}, "yarn install --immutable", "yarn test"},
		"two languages": {
			files{"go.mod": "", "package.json": script, "package-lock.json": ""}, "go mod download && npm ci", "go test ./...",
		},
		"uv": {files{"pyproject.toml": "pytest", "uv.lock": ""}, "uv sync --frozen", "uv run --frozen python -m pytest"},
		"django": {
			files{"requirements.txt": "django", "manage.py": ""}, pip + "-r requirements.txt", ".venv/bin/python manage.py test",
		},
		"make's own":      {files{"go.mod": "", "Makefile": "install:\ndeps:\ncheck:\n"}, "make deps", "make check"},
		"saved in UTF-16": {files{"Makefile": "\xff\xfet\x00e\x00s\x00t\x00:\x00\r\x00\n\x00"}, "", "make test"},
		"make calls pytest": {
			files{"requirements.txt": "pytest", "Makefile": "test:\n\tpytest\n"},
			pip + "-r requirements.txt", ". .venv/bin/activate && make test",
		},
		"unittest and an extra": {
			files{"pyproject.toml": "[project]\n[project.optional-dependencies]\ndev = []\n", "test_a.py": "class A(unittest.TestCase):"},
			pip + "-e '.[dev]'", ".venv/bin/python -m unittest",
		},
		"functions that use unittest's mock": {
			files{"requirements.txt": "", "test_a.py": "from unittest import mock\ndef test_a():"},
			pip + "-r requirements.txt pytest", ".venv/bin/python -m pytest",
		},
		"both kinds of test": {
			files{"requirements.txt": "", "test_a.py": "class A(unittest.TestCase):", "test_b.py": "def test_b():"},
			pip + "-r requirements.txt pytest", ".venv/bin/python -m pytest",
		},
		"poetry without a lock file": {
			files{"pyproject.toml": "[tool.poetry.dependencies]\npytest = '*'"}, "poetry install", "poetry run python -m pytest",
		},
		"tests in subfolders": {
			files{"requirements.txt": "", "tests/unit/test_a.py": ""}, pip + "-r requirements.txt pytest", ".venv/bin/python -m pytest",
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for file, text := range c.files {
				if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, file)), 0o755); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if got := Propose(dir, func(string) bool { return true }); got.Setup != c.setup || got.Baseline != c.baseline {
				t.Errorf("got %q and %q, want %q and %q", got.Setup, got.Baseline, c.setup, c.baseline)
			}
		})
	}
}
