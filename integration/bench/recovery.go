package main

import "fmt"

func init() { suites["recovery"] = benchRecovery }

func benchRecovery(b *bed) {
	benchSnapshot(b)
	benchLargeFile(b)
}

func (b *bed) newestRecovery() string { return b.run("fr", "recovery", "list", "--jq", ".[0].id") }

// benchSnapshot compares a whole run with checking out the committed files alone.
func benchSnapshot(b *bed) {
	const files, pairs = 20000, 10
	b.repo("app", files, nil)
	b.sh(`fr trust; for file in src/042/*; do echo changed >>"$file"; done`)
	b.compare(fmt.Sprintf("recovery run / worktree add, %d files, 100 changed", files), 1.5, pairs,
		side{
			before: b.flush,
			run:    func() { b.run("fr", "recovery", "run", "--", "true") },
			after:  func() { b.run("fr", "recovery", "discard", b.newestRecovery()) },
		},
		side{
			before: b.flush,
			run:    func() { b.run("git", "worktree", "add", "-q", "--detach", b.root+"/theirs") },
			after:  func() { b.run("git", "worktree", "remove", b.root+"/theirs") },
		})
}

// benchLargeFile takes a committed file through every command. Git maps a file
// of up to 512 MiB whole unless told otherwise, so one size lies below that.
func benchLargeFile(b *bed) {
	peak := func(mebibytes int) (most float64) {
		b.repo(fmt.Sprint("large", mebibytes), 1, nil)
		b.sh(`fr trust; dd if=/dev/zero of=large bs=1048576 count="$1"; git add large; git commit -qm large`, fmt.Sprint(mebibytes))
		measure := func(args ...string) {
			command := b.command("fr", append([]string{"recovery"}, args...)...)
			output(command)
			most = max(most, peakMiB(command))
		}
		measure("run", "--", "sh", "-c", "printf x | dd of=large conv=notrunc")
		id := b.newestRecovery()
		measure("inspect", id, "--patch")
		for _, verb := range []string{"merge", "undo", "keep"} {
			measure(verb, id)
		}
		return most
	}
	small := peak(1)
	for _, size := range []int{128, 1024} {
		large := peak(size)
		b.report(fmt.Sprintf("peak memory with a file of %d MiB / of 1 MiB", size), large/small, 1.5, "x",
			fmt.Sprintf("%.0f MiB against %.0f MiB", large, small))
	}
}
