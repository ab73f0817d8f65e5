package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func init() { suites["status"], suites["scale"], suites["sweep"] = benchStatus, benchScale, benchSweep }

// upTo brings up the workspaces w<from> to w<to-1>, and lets their indexes settle.
func (b *bed) upTo(from, to int) (worktrees []string) {
	for i := from; i < to; i++ {
		worktrees = append(worktrees, b.run("fr", "isolation", "up", "--branch", fmt.Sprint("w", i), "--print-path"))
	}
	b.sh(`sleep 1; for dir; do git -C "$dir" update-index --refresh; done`, worktrees...)
	return worktrees
}

func benchStatus(b *bed) {
	b.useEngine()
	b.repo("app", 5000, imageProfile)
	worktrees := b.upTo(0, 30)
	b.compare("status of 30 containers / serial git status", 1, 10, b.running("fr", "isolation", "status"), side{run: func() {
		for _, dir := range worktrees {
			b.run("git", "-C", dir, "status", "--porcelain")
		}
	}})
	calls, err := strconv.ParseFloat(b.sh(`fr --verbose isolation status 2>&1 | grep -c '^+ docker '`), 64)
	must(err)
	b.report("docker calls in that status", calls, 1, "", "")
}

// benchScale holds a repository with 200 workspaces against one with 20. Each has a commit to judge.
func benchScale(b *bed) {
	dirs := map[int]string{}
	homes := map[int][]string{}
	common := b.env
	for _, count := range []int{20, 200} {
		b.env = slices.Concat(common, []string{fmt.Sprint("HOME=", b.root, "/home", count)})
		b.sh(`mkdir "$HOME"; cp "$ROOT/home/.gitconfig" "$HOME"`)
		b.repo(fmt.Sprint("app", count), 100, nil)
		b.sh(`for dir; do cd "$dir"; pwd >work; git add work; git commit -qm work; done`, b.upTo(0, count)...)
		dirs[count], homes[count] = b.dir, b.env
	}
	for _, scale := range []struct {
		args  string
		limit float64
		pairs int
	}{{"isolation status", 10, 6}, {"isolation gc --dry-run", 10, 4}, {"isolation exec --branch w0 -- true", 1.1, 60}} {
		var peak float64
		at := func(count int) side {
			return side{run: func() {
				b.dir, b.env = dirs[count], homes[count]
				command := b.command("fr", strings.Fields(scale.args)...)
				output(command)
				peak = max(peak, peakMiB(command))
			}}
		}
		b.compare(scale.args+", 200 / 20 workspaces", scale.limit, scale.pairs, at(200), at(20))
		b.report(scale.args+", peak memory", peak, 100, " MiB", "")
	}
}

// benchSweep has the detached sweep wait on origin for a second. A caller that waited for it would show.
func benchSweep(b *bed) {
	b.repo("app", 500, nil)
	b.upTo(0, 5)
	b.sh(`touch -t 202001010000 "$HOME"/.cache/fr/runtime/*/used
		sed -i 's/"created_at": "[0-9]*/"created_at": "2020/' .git/fr/isolation/*.json
		git config remote.origin.uploadpack '[ -n "$FR_NO_AUTO_GC" ] || [ "$(nice)" = 0 ] || sleep 1; git upload-pack'`)
	quiet := b.env
	cycle := func(setting string) side {
		return side{
			run: func() {
				b.env = slices.Concat(quiet, []string{"FR_NO_AUTO_GC=" + setting})
				b.run("fr", "isolation", "up", "--branch", "cycle")
				b.run("fr", "isolation", "down", "--branch", "cycle")
			},
			after: func() { b.run("fr", "isolation", "gc") }, // it waits for the detached one
		}
	}
	b.compare("up and down that start gc / that don't", 1.1, 20, cycle(""), cycle("1"))
}
