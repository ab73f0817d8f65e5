package main

import (
	"slices"
	"testing"
)

const page = "# Title\n\n| `outside` | x |\n\n## Layers\n\n| Packages | Job |\n|---|---|\n" +
	"| `cli` | Not `listed`. |\n| `repo`, `repo/branch` | x |\n| `runner` | x |\n\n## Next\n\n| `later` | x |\n"

func TestCheck(t *testing.T) {
	const cli, repo, branch, runner = "fr/cmd/internal/cli", "fr/cmd/internal/repo", "fr/cmd/internal/repo/branch", "fr/runner"
	for name, c := range map[string]struct {
		imports map[string][]string
		want    []string
	}{
		"down and sideways": {imports: map[string][]string{cli: {repo, "os"}, repo: {branch}, branch: {runner}, runner: {"os/exec"}}},
		"up": {
			imports: map[string][]string{cli: nil, repo: {cli}, branch: nil, runner: nil},
			want:    []string{"repo imports cli, which is not in its row or one below"},
		},
		"test code": {
			imports: map[string][]string{cli: {"fr/integration/testrepo"}, repo: nil, branch: nil, runner: nil},
			want:    []string{"cli imports integration/testrepo, which is not in its row or one below"},
		},
		"unlisted": {
			imports: map[string][]string{cli: nil, repo: nil, branch: nil, runner: nil, "fr/cmd/internal/listed": nil},
			want:    []string{"listed is not in the layer table; add it to docs/architecture.md"},
		},
		"gone": {
			imports: map[string][]string{cli: nil, repo: nil, runner: nil},
			want:    []string{"repo/branch is in the layer table but does not exist; remove it from docs/architecture.md"},
		},
		"a process": {
			imports: map[string][]string{cli: {"os/exec"}, repo: nil, branch: nil, runner: nil},
			want:    []string{"cli imports os/exec, but only runner may start a process"},
		},
	} {
		if got := check(readTable(page), c.imports); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
