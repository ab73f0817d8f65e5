package main

import (
	"fmt"
	"time"
)

func init() { suites["checkpoint"] = benchCheckpoint }

func benchCheckpoint(b *bed) {
	b.repo("app", 5000, map[string]string{".devcontainer.json": `{"image": "fr-test-base:1"}`})
	b.compareCheckpoints("host", "in host mode")
	b.useEngine()
	b.compareCheckpoints("boxed", "with a container")
}

func (b *bed) compareCheckpoints(branch, mode string) {
	base, round := b.dir, 0
	b.dir = b.run("fr", "up", branch, "--print-path")
	defer func() { b.dir = base }()
	time.Sleep(time.Second) // git hashes the files that are no older than its index each time
	b.sh(`git status; fr checkpoint`)
	b.flush()
	edit := func() {
		round++
		b.sh(`for i in 0 1 2 3 4 5 6 7 8 9; do echo "edit $1" >>src/00$i/$((100 * i)).txt; done`, fmt.Sprint(round))
	}
	status := side{before: edit, run: func() { b.run("git", "status") }}
	b.compare("checkpoint of 5,000 files with 10 changed, "+mode+" / git status", 3, 40,
		side{before: edit, run: func() { b.run("fr", "checkpoint") }}, status)
	if got := b.run("fr", "checkpoint", "list", "--jq", ".[0].uncommitted"); got != "10" {
		must(fmt.Errorf("the last checkpoint has %s uncommitted files, want 10", got))
	}
}
