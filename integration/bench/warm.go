package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

func init() { suites["warm"] = benchWarm }

const npmInstall = "node /usr/local/npm/bin/npm-cli.js ci --offline --cache /cache --no-audit --no-fund --no-update-notifier"

// benchWarm compares a warm start of a real npm project with its install, and with the least that could be done without one.
func benchWarm(b *bed) {
	b.useEngine()
	project := output(exec.Command("integration/testbed/npm-project"))
	files := map[string]string{
		".gitignore":                     "node_modules/\n",
		".devcontainer/fr-profiles.yaml": "profiles: {dev: {warm: {key: [package-lock.json]}}}\n",
		profileFile: fmt.Sprintf(`{"image": "fr-test-node:1", "postCreateCommand": %q, "mounts": ["type=bind,source=%s,target=/cache"]}`,
			npmInstall, filepath.Join(project, "../cache")),
	}
	for _, name := range []string{"package.json", "package-lock.json", ".npmrc"} {
		content, err := os.ReadFile(filepath.Join(project, name))
		must(err)
		files[name] = string(content)
	}
	b.repo("app", 100, files)
	first := b.run("fr", "up", "first", "--print-path")
	fmt.Printf("  %s installed files, on %s\n", b.sh(`find "$1/node_modules" -type f | wc -l`, first),
		b.sh(`df --output=fstype . | tail -n 1`))

	n := 0
	name := func() string { return fmt.Sprint("w", n) }
	next := func() { n++; b.flush() }
	warm := side{
		before: next,
		run: func() {
			if start := b.run("fr", "up", name(), "--jq", ".start"); start != "warm" {
				must(fmt.Errorf("the start was %s", start))
			}
		},
		after: func() { b.run("fr", "down", name()) },
	}
	byHand := func(script string) side {
		return side{before: next, run: func() { b.sh(script, name(), profileFile, first) }, after: func() {
			b.sh(`docker rm -f $(docker ps -aq --filter "label=devcontainer.local_folder=$ROOT/$1"); git worktree remove -f "$ROOT/$1"`,
				name())
		}}
	}
	b.compare("a warm up / fetch, worktree add and devcontainer up with the install", 0.2, 7, warm, byHand(`git fetch -q origin
		git worktree add -q -b "$1" "$ROOT/$1" origin/main; devcontainer up --workspace-folder "$ROOT/$1" --config "$ROOT/$1/$2"`))
	b.compare("a warm up / worktree add, cp -a and docker run", 1.5, 7, warm, byHand(`git worktree add -q -b "$1" "$ROOT/$1" origin/main
		cp -a "$3/node_modules" "$ROOT/$1/"
		docker run -d -l "devcontainer.local_folder=$ROOT/$1" -v "$ROOT/$1:/app" fr-test-node:1 sleep 600`))
}
