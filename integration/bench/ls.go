package main

import (
	"fmt"
	"slices"
	"time"
)

func init() { suites["ls"] = benchLs }

// busyWorkspaces gives each new workspace a commit, three edits and an untracked file. Each shares one file with one other, and in every
// second such pair the edits conflict.
func (b *bed) busyWorkspaces(count int) []string {
	worktrees := b.upTo(0, count)
	b.sh(`i=0
		for dir; do
			cd "$dir"; echo $i >committed$i; git add committed$i; git commit -qm work
			echo edit | tee -a src/001/$((100 + i)).txt src/002/$((200 + i)).txt >untracked$i
			sed -i "$((i % 4 == 3 ? 20 : 1))s/line/edit $i/" src/000/$((i / 2)).txt
			i=$((i + 1))
		done`, worktrees...)
	b.sh(`echo news >news; git add news; git commit -qm news; git push -q origin main`)
	overlapping := b.run("fr", "ls", "--jq", `map(select(.needs | index("overlap"))) | length`)
	if want := fmt.Sprint((count + 2) / 4 * 2); overlapping != want {
		must(fmt.Errorf("%s workspaces overlap, want %s", overlapping, want))
	}
	return worktrees
}

// editing returns a step that changes an uncommitted file in each worktree, so that nothing of the last listing applies.
func (b *bed) editing(worktrees []string) func() {
	return func() {
		b.sh(`for dir; do for file in "$dir"/untracked*; do echo more >>"$file"; done; done`, worktrees...)
		time.Sleep(50 * time.Millisecond)
	}
}

func (b *bed) serialStatus(worktrees []string) side {
	return side{run: func() {
		for _, dir := range worktrees {
			b.run("git", "-C", dir, "status", "--porcelain")
		}
	}}
}

func benchLs(b *bed) {
	ls := func() { b.run("fr", "ls") }
	b.repo("app", 5000, nil)
	worktrees := b.busyWorkspaces(10)
	b.compare("ls of 10 edited workspaces / serial git status", 2, 20,
		side{before: b.editing(worktrees), run: ls}, b.serialStatus(worktrees))
	b.compare("ls with nothing changed / serial git status", 1.2, 20, side{run: ls}, b.serialStatus(worktrees))

	common := b.env
	among := func(count int) side {
		b.env = slices.Concat(common, []string{fmt.Sprint("HOME=", b.root, "/home", count)})
		b.sh(`mkdir "$HOME"; cp "$ROOT/home/.gitconfig" "$HOME"`)
		b.repo(fmt.Sprint("app", count), 500, nil)
		edit, dir, env := b.editing(b.busyWorkspaces(count)), b.dir, b.env
		return side{before: func() { b.dir, b.env = dir, env; edit() }, run: ls}
	}
	b.compare("ls of 100 / 10 edited workspaces", 11, 6, among(100), among(10))
}
