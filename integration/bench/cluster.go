package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"fr/integration/clusterbed"
)

func init() { suites["cluster"] = benchCluster }

// benchCluster compares a command in a pod with `kubectl exec`, and counts what goes over the wire. Both go through a relay.
func benchCluster(b *bed) {
	space, err := clusterbed.NewSpace(filepath.Join(b.root, "kube"))
	must(err)
	b.cleanups = append(b.cleanups, func() { _ = space.Close() })
	relay, err := space.AddRelay("far")
	must(err)
	b.env = append(b.env, "KUBECONFIG="+space.Kubeconfig, "FR_ISOLATION_TARGET=")
	b.sh(`mkdir -p "$HOME/.config/fr"; echo 'clusters: {far: {context: far}}' >"$HOME/.config/fr/config.yaml"`)
	round := 0
	edit := func() { round++; b.sh(`echo "$1" >>src/000/0.txt`, strconv.Itoa(round)) }
	idle := b.running("fr", "exec", "--", "true")
	bothWays := side{
		before: edit,
		run:    func() { b.run("fr", "exec", "--", "sh", "-c", "tail -n 1 src/000/0.txt >src/000/1.txt") },
		after:  func() { b.sh(`test "$(cat src/000/1.txt)" = "$1"`, strconv.Itoa(round)) },
	}
	committing := side{before: edit, run: func() { b.run("fr", "exec", "--", "git", "commit", "-qam", "change") }}
	staging := side{before: func() { edit(); b.run("git", "add", "-u") }, run: idle.run}

	var kibibytes [2][4]float64
	for i, files := range []int{500, 5000} {
		b.repo(fmt.Sprint("app", files), files, imageProfile)
		relay.TakeTraffic()
		b.dir = b.run("fr", "up", "work", "--cluster", "far", "--print-path")
		traffic := relay.TakeTraffic()
		fmt.Printf("  up of %d files: %d KiB sent, %d KiB received, %d connections\n", files, traffic.Sent>>10, traffic.Received>>10,
			traffic.Connections)
		for j, step := range []side{idle, bothWays, committing, staging} {
			step.time()
			step.time()
			relay.TakeTraffic()
			step.time()
			traffic = relay.TakeTraffic()
			kibibytes[i][j] = float64(traffic.Sent+traffic.Received) / 1024
		}
	}
	for j, title := range []string{"nothing changed", "one file each way", "a commit in the pod", "a file staged on the host"} {
		b.report("bytes with "+title+", 5,000 files / 500", kibibytes[1][j]/kibibytes[0][j], 2, "x",
			fmt.Sprintf("%.1f KiB against %.1f KiB", kibibytes[1][j], kibibytes[0][j]))
	}

	plain := b.running("kubectl", "--context", "far", "exec", b.run("fr", "status", "work", "--jq", ".[0].container_name"), "--", "true")
	relay.TakeTraffic()
	plain.time()
	traffic := relay.TakeTraffic()
	fmt.Printf("  kubectl exec: %.1f KiB\n", float64(traffic.Sent+traffic.Received)/1024)
	b.flush()
	b.compare("exec of true, 5,000 files / kubectl exec", 2, 40, idle, plain)
	b.compare("exec with one file changed each way / kubectl exec", 3.5, 40, bothWays, plain)
	relay.Delay(30 * time.Millisecond)
	b.compare("exec of true with 30 ms of delay / kubectl exec", 2, 15, idle, plain)
	b.compare("exec with one file each way and 30 ms of delay / kubectl exec", 3.5, 15, bothWays, plain)
	relay.Delay(0)

	shim := fmt.Sprintf("#!/bin/sh\necho >>\"$ROOT/calls\"; exec %s \"$@\"\n", b.sh("command -v kubectl"))
	must(os.WriteFile(filepath.Join(b.root, "shims", "kubectl"), []byte(shim), 0o755))
	relay.TakeTraffic()
	calls, err := strconv.Atoi(b.sh(`fr ls --all >/dev/null; wc -l <"$ROOT/calls"`))
	must(err)
	b.report("calls of kubectl for ls of two workspaces", float64(calls), 1, "",
		fmt.Sprint(relay.TakeTraffic().Received, " bytes received"))
}
