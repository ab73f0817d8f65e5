package main

import "fmt"

func init() { suites["images"] = benchImages }

// benchImages compares a further workspace with the same made by hand.
func benchImages(b *bed) {
	b.useEngine()
	b.repo("app", 100, imageProfile)
	b.run("fr", "isolation", "up", "--branch", "first")
	n := 0
	name := func() string { return fmt.Sprint("w", n) }
	next := func() { n++ }
	b.compare("up of a second workspace / by hand", 1.2, 15, side{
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
