package main

import "fmt"

func init() { suites["images"] = benchImages }

var builtProfile = map[string]string{
	profileFile:                    `{"build": {"dockerfile": "Dockerfile"}, "features": {"./tool": {}}}`,
	".devcontainer/dev/Dockerfile": "FROM fr-test-base:1\nRUN echo built >/built\n",
	".devcontainer/dev/tool/devcontainer-feature.json": `{"id": "tool", "version": "1.0.0"}`,
	".devcontainer/dev/tool/install.sh":                "#!/bin/sh\necho tool >/tool\n",
}

// benchImages compares a further workspace with the same made by hand, once the layer cache is warm.
func benchImages(b *bed) {
	b.useEngine()
	for _, kind := range []struct {
		name    string
		profile map[string]string
		limit   float64
	}{{"dockerfile-and-feature", builtProfile, 0.6}, {"image", imageProfile, 1.2}} {
		b.repo(kind.name, 100, kind.profile)
		b.run("fr", "isolation", "up", "--branch", "first")
		n := 0
		name := func() string { return fmt.Sprint(kind.name, n) }
		next := func() { n++ }
		b.compare("up of a second workspace / by hand, "+kind.name, kind.limit, 15, side{
			before: next,
			run:    func() { b.run("fr", "isolation", "up", "--branch", name()) },
			after:  func() { b.run("fr", "isolation", "down", "--branch", name()) },
		}, side{
			before: next,
			run: func() {
				b.sh(`git fetch -q origin; git worktree add -q -b "$1" "$ROOT/$1" origin/main
					devcontainer up --workspace-folder "$ROOT/$1" --config "$ROOT/$1/$2" --buildkit never`, name(), profileFile)
			},
			after: func() {
				b.sh(`docker rm -f $(docker ps -aq --filter "label=devcontainer.local_folder=$ROOT/$1")`, name())
			},
		})
	}
}
