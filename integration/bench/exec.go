package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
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
