package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

func init() { suites["landed"] = benchLanded }

// benchLanded measures the landed check on two histories that take many comparisons, and then a repeated sweep.
func benchLanded(b *bed) {
	source := numbered(6000, "\tvalue%d := compute(input, options)\n")
	lock := numbered(10000, "package-%05d 1.0.0 sha512-0123456789abcdef01234567\n")
	b.repo("app", 5000, map[string]string{"source.go": strings.Join(source, ""), "packages.lock": strings.Join(lock, "")})
	start := b.run("git", "rev-parse", "HEAD")
	names := []string{"reworked", "locked", "open1", "open2", "open3", "open4", "landed1", "landed2", "landed3", "landed4"}
	worktrees := map[string]string{}
	for _, name := range names {
		worktrees[name] = b.run("fr", "isolation", "up", "--branch", name, "--print-path")
	}

	// The branch reworks one line 30 times. Main edits another line, squashes the branch, and edits that line 40 times.
	rework := func(lines []string, n int) { lines[3000] = fmt.Sprintf("\tvalue := attempt(%d)\n", n) }
	b.commitEach(worktrees["reworked"], "source.go", slices.Clone(source), 30, rework)
	b.commitEach(b.dir, "source.go", source, 42, func(lines []string, n int) {
		lines[10] = "\t// Another change.\n"
		if n > 0 {
			rework(lines, 28+n)
		}
	})
	b.sh(`git push -q origin main`)
	b.measureVerify("a line reworked 30 times", "reworked", 0, start)

	// Main edits a lock file 500 times. The branch edits it once, and is not merged.
	start = b.run("git", "rev-parse", "HEAD")
	b.sh(`git -C "$1" merge -q --ff-only main`, worktrees["locked"])
	upgrade := func(lines []string, n int) { lines[n*19+2] = strings.Replace(lines[n*19+2], "1.0.0", "2.0.0", 1) }
	b.commitEach(worktrees["locked"], "packages.lock", slices.Clone(lock), 1, func(lines []string, _ int) { upgrade(lines, 510) })
	b.commitEach(b.dir, "packages.lock", lock, 500, upgrade)
	b.sh(`git push -q origin main`)
	b.measureVerify("a lock file edited 500 times", "locked", 1, start)

	for _, name := range names[2:] {
		b.sh(`cd "$2"; echo "$1" >"$1"; git add "$1"; git commit -qm "$1"`, name, worktrees[name])
	}
	b.sh(`for n in 1 2 3 4; do git merge -q --squash landed$n; git commit -qm squash; done; git push -q origin main
		sleep 1; for dir in "$HOME"/.cache/fr/worktrees/app/*; do git -C "$dir" update-index --refresh; done`)
	if reaped := strings.Count(b.run("fr", "isolation", "gc", "--dry-run"), "would-reap"); reaped != 5 {
		must(fmt.Errorf("gc would reap %d workspaces, and 5 have landed", reaped))
	}
	b.compare("a second gc --dry-run of 10 workspaces / status", 2, 20,
		b.running("fr", "isolation", "gc", "--dry-run"), b.running("fr", "isolation", "status"))
}

func numbered(count int, format string) []string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprintf(format, i)
	}
	return lines
}

// commitEach edits a file's lines that many times, and commits each edit.
func (b *bed) commitEach(dir, name string, lines []string, count int, edit func(lines []string, n int)) {
	for n := range count {
		edit(lines, n)
		must(os.WriteFile(filepath.Join(dir, name), []byte(strings.Join(lines, "")), 0o644))
		b.run("git", "-C", dir, "commit", "-qm", fmt.Sprint("edit ", n), name)
	}
}

// measureVerify compares verify-merge, with no remembered verdict, against git log -p of the commits since start.
func (b *bed) measureVerify(title, branch string, exitCode int, start string) {
	b.run("git", "repack", "-adq")
	cache := filepath.Join(b.root, "home", ".cache", "fr", "landed")
	forget := func() { must(os.RemoveAll(cache)) }
	verify := func(whileRunning func(pid int)) {
		command := b.command("fr", "isolation", "verify-merge", "--branch", branch)
		var out strings.Builder
		command.Stdout = &out
		must(command.Start())
		whileRunning(command.Process.Pid)
		_ = command.Wait() // the exit code is checked below
		if command.ProcessState.ExitCode() != exitCode || strings.Contains(out.String(), "can't be checked") {
			must(fmt.Errorf("verify-merge of %s: %s: %s", branch, command.ProcessState, &out))
		}
	}
	b.compare("verify-merge, "+title+" / git log -p", 10, 10,
		side{before: forget, run: func() { verify(func(int) {}) }}, b.running("git", "log", "-p", branch, "main", "^"+start))

	forget()
	var memory, scratch float64
	stored := []string{filepath.Join(b.root, "tmp"), cache, filepath.Join(b.dir, ".git", "objects", "pack")}
	before := diskMiB(stored...)
	verify(func(pid int) {
		for held := treeMiB(pid); held > 0; held = treeMiB(pid) {
			memory, scratch = max(memory, held), max(scratch, diskMiB(stored...)-before)
			time.Sleep(time.Millisecond)
		}
	})
	if memory == 0 {
		must(errors.New("/proc did not show the memory of fr"))
	}
	b.report("its memory and scratch", memory+scratch, 100, " MiB", fmt.Sprintf("%.1f MiB of memory, %.3f MiB on disk", memory, scratch))
}

// treeMiB is the memory that a process and all its descendants hold now. It is 0 once the process has ended.
func treeMiB(pid int) float64 {
	var size, resident float64
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid)) // a child may end at any time
	_, _ = fmt.Sscan(string(statm), &size, &resident)
	total := resident * float64(os.Getpagesize()) / (1 << 20)
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			id, _ := strconv.Atoi(child)
			total += treeMiB(id)
		}
	}
	return total
}

// diskMiB is the size of the files under some folders.
func diskMiB(dirs ...string) (total float64) {
	for _, dir := range dirs {
		_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
			if err == nil && !info.IsDir() {
				total += float64(info.Size()) / (1 << 20)
			}
			return nil
		})
	}
	return total
}
