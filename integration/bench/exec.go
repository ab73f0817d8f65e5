package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

func init() { suites["exec"] = benchExec }

const profileFile = ".devcontainer/dev/devcontainer.json"

var imageProfile = map[string]string{profileFile: `{"image": "fr-test-base:1"}`}

func benchExec(b *bed) {
	b.useEngine()
	b.repo("app", 100, imageProfile)
	worktree := b.run("fr", "isolation", "up", "--branch", "work", "--print-path")
	id := b.run("docker", "ps", "-q", "--filter", "label=fr.worktree="+worktree)
	ours := b.running("fr", "isolation", "exec", "--", "true")
	b.compare("exec from the base checkout / docker exec", 1.15, 60, ours, b.running("docker", "exec", id, "true"))
	b.dir = worktree
	b.compare("exec from the worktree / docker exec", 1.15, 60, ours, b.running("docker", "exec", id, "true"))
	b.compare("exec / devcontainer exec", 0.2, 10, ours,
		b.running("devcontainer", "exec", "--container-id", id, "--workspace-folder", worktree, "--config", profileFile, "true"))
	b.report("fr's memory while 1 GiB is piped through exec", b.pipeGibibyte(), 30, " MiB", "")
	b.report("fr's share of a core while a command idles", b.idlePercent(), 0.2, "%", "")

	b.sh(`seq 50000 | sed "s|.*|$(git rev-parse HEAD) refs/remotes/origin/topic/&|" >"$ROOT/refs"
		cd "$ROOT/app"; git pack-refs --all; grep -v '^#' .git/packed-refs | LC_ALL=C sort -k2 - "$ROOT/refs" >"$ROOT/all"
		mv "$ROOT/all" .git/packed-refs; git pack-refs --all
		test "$(fr isolation exec -- git for-each-ref refs/remotes/origin/topic | wc -l)" = 50000`)
	b.compare("exec with 50,000 refs / docker exec", 1.15, 60, ours, b.running("docker", "exec", id, "true"))
	b.report("fr's share of a core while a command idles, with 50,000 refs", b.idlePercent(), 0.2, "%", "")

	b.sh(`mkdir -p "$HOME/.config/fr"; echo "repositories: {$ROOT/plain: {git_mount: plain}}" >"$HOME/.config/fr/config.yaml"`)
	b.compare("exec of git commit / the same with git_mount: plain", 1.5, 40, b.committing("private"), b.committing("plain"))
}

// committing makes a repository with a workspace, and returns the side that commits a changed file in its container.
func (b *bed) committing(name string) side {
	b.repo(name, 100, imageProfile)
	worktree := b.run("fr", "isolation", "up", "--branch", "work", "--print-path")
	var message string
	count := 0
	return side{
		before: func() {
			count++
			b.dir, message = worktree, fmt.Sprint("change ", count)
			b.sh(`echo "$1" >>src/000/0.txt`, message)
		},
		run:   func() { b.run("fr", "isolation", "exec", "--", "git", "commit", "-qam", message) },
		after: func() { b.sh(`test "$(git log -1 --format=%s work)" = "$1"`, message) },
	}
}

// idlePercent is the share of one core that fr uses while its command waits for input.
func (b *bed) idlePercent() float64 {
	const settling, watched = 5 * time.Second, 20 * time.Second
	command := b.command("fr", "isolation", "exec", "--", "cat")
	in, err := command.StdinPipe()
	must(err)
	must(command.Start())
	time.Sleep(settling)
	before := cpuTime(command.Process.Pid)
	time.Sleep(watched)
	used := cpuTime(command.Process.Pid) - before
	must(in.Close())
	must(command.Wait())
	return 100 * float64(used) / float64(watched)
}

// cpuTime is what a running process has used, together with the children that it has waited for.
func cpuTime(pid int) time.Duration {
	fields := func(path string) []string {
		text, err := os.ReadFile(path)
		must(err)
		return strings.Fields(string(text))
	}
	number := func(field string) time.Duration {
		n, err := strconv.ParseInt(field, 10, 64)
		must(err)
		return time.Duration(n)
	}
	// Fields 16 and 17 are the children's user and system time, in hundredths of a second.
	stat := fields(fmt.Sprintf("/proc/%d/stat", pid))
	used := (number(stat[15]) + number(stat[16])) * 10 * time.Millisecond
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	must(err)
	if len(threads) == 0 {
		must(errors.New("this kernel does not count each thread's running time"))
	}
	for _, thread := range threads {
		used += number(fields(thread)[0]) // in nanoseconds
	}
	return used
}

// pipeGibibyte returns fr's own peak, without that of the docker client, read before it exits.
func (b *bed) pipeGibibyte() float64 {
	const size = 1 << 30
	command := b.command("fr", "isolation", "exec", "--", "cat")
	in, err := command.StdinPipe()
	must(err)
	out, err := command.StdoutPipe()
	must(err)
	zeros, err := os.Open("/dev/zero")
	must(err)
	defer zeros.Close()
	must(command.Start())
	go func() { _, _ = io.CopyN(in, zeros, size) }() // the reader notices a short write
	_, err = io.CopyN(io.Discard, out, size)
	must(err)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
	must(err)
	must(in.Close())
	must(command.Wait())
	peak, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	must(err)
	return peak / 1024
}
