package main

import "fmt"

func init() { suites["host"] = benchHost }

// benchHost compares up and down in host mode with the git commands that they replace.
func benchHost(b *bed) {
	for _, size := range []struct{ files, pairs int }{{5000, 12}, {50000, 6}} {
		b.repo(fmt.Sprint("app", size.files), size.files, nil)
		up := func() { b.run("fr", "isolation", "up", "--branch", "ours") }
		down := func() { b.run("fr", "isolation", "down", "--branch", "ours") }
		add := func() {
			b.run("git", "fetch", "-q", "origin")
			b.run("git", "worktree", "add", "-q", "-b", "theirs", b.root+"/theirs", "origin/main")
		}
		remove := func() {
			b.run("git", "fetch", "-q", "origin")
			b.run("git", "worktree", "remove", b.root+"/theirs")
		}
		forget := func() { b.sh(`git branch -qD ours theirs 2>/dev/null || true`) }
		b.compare(fmt.Sprintf("up / fetch and worktree add, %d files", size.files), 1.2, size.pairs,
			side{before: b.flush, run: up, after: then(down, forget)}, side{before: b.flush, run: add, after: then(remove, forget)})
		// Git distrusts an index that is as new as its files, which no worktree in use has.
		settle := func(dir string) func() {
			return func() { b.sh(`sleep 1; git -C "$1" update-index --refresh; sync`, dir) }
		}
		b.compare(fmt.Sprintf("down / fetch and worktree remove, %d files", size.files), 1.5, size.pairs,
			side{
				before: then(up, settle(fmt.Sprint(b.root, "/home/.cache/fr/worktrees/app", size.files, "/ours"))),
				run:    down, after: forget,
			},
			side{before: then(add, settle(b.root+"/theirs")), run: remove, after: forget})
	}
}

func then(steps ...func()) func() {
	return func() {
		for _, step := range steps {
			step()
		}
	}
}
