package main

import (
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// side is one of the two things that are compared. Only run is timed.
type side struct{ before, run, after func() }

// running is the side that runs one program.
func (b *bed) running(program string, args ...string) side {
	return side{run: func() { b.run(program, args...) }}
}

func (s side) time() time.Duration {
	if s.before != nil {
		s.before()
	}
	started := time.Now()
	s.run()
	took := time.Since(started)
	if s.after != nil {
		s.after()
	}
	return took
}

// compare runs both sides in pairs, after one to warm up, and swaps their order
// each time. The ratio of their medians must be at most limit.
func (b *bed) compare(title string, limit float64, pairs int, ours, theirs side) {
	var times [2][]time.Duration
	for pair := range pairs + 1 {
		for _, i := range []int{pair % 2, 1 - pair%2} {
			took := []side{ours, theirs}[i].time()
			if pair > 0 { // the first pair only warms up
				times[i] = append(times[i], took)
			}
		}
	}
	first, second := median(times[0]), median(times[1])
	b.report(title, first/second, limit, "x", fmt.Sprintf("%.1f ms against %.1f ms, %d pairs", first, second, pairs))
}

// median is in milliseconds.
func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[(len(times)-1)/2]+times[len(times)/2]) / 2 / float64(time.Millisecond)
}

// report prints a figure that must be at most limit.
func (b *bed) report(title string, value, limit float64, unit, detail string) {
	verdict := "ok    "
	if value > limit {
		verdict, b.missed = "MISSED", true
	}
	fmt.Printf("  %s %s: %.3g%s (at most %g%s) %s\n", verdict, title, value, unit, limit, unit, detail)
}

// peakMiB is the most memory that a finished command, or any one child of it, held.
func peakMiB(command *exec.Cmd) float64 {
	peak := float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" { // it counts bytes, and Linux KiB
		peak /= 1024
	}
	return peak / 1024
}
