package main

import "fmt"

func init() { suites["gate"] = benchGate }

// benchGate compares a passing gate with the git calls that a script would need for the same facts.
func benchGate(b *bed) {
	b.repo("app", 5000, map[string]string{".devcontainer/devcontainer.json": `{"image": "fr-test-base:1"}`})
	base := b.dir
	byGit := side{run: func() {
		b.run("git", "status", "--porcelain")
		for range 5 {
			b.run("git", "rev-parse", "HEAD")
		}
	}}
	for _, mode := range []string{"host", "devcontainer"} {
		b.dir = base
		if mode == "devcontainer" {
			b.useEngine()
		}
		b.dir = b.run("fr", "isolation", "up", "--branch", mode, "--print-path")
		// Git distrusts an index that is as new as its files, which no worktree in use has.
		b.sh(`fr prepare --baseline-command true; sleep 1; git update-index --refresh`)
		for _, moment := range []string{"just prepared", "a commit later"} {
			title := fmt.Sprintf("gate / status and 5 rev-parse, 5000 files, %s, %s", mode, moment)
			b.compare(title, 1, 60, b.running("fr", "gate", "--strict"), byGit)
			b.run("git", "commit", "-q", "--allow-empty", "-m", moment)
		}
	}
}
