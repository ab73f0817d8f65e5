package running

import (
	"context"
	"errors"
	"os"
	"slices"
	"syscall"
	"time"

	"fr/runner"
)

// JobGrace is how long a job has between SIGTERM and SIGKILL.
const JobGrace = 5 * time.Second

// Reach says which of a job's processes are meant. Their descendants always are.
type Reach int

const (
	// OwnSession leaves out the daemons, which have left the job's session.
	OwnSession Reach = iota
	// WholeTree includes them.
	WholeTree
)

// Tree sends a signal to each of a job's processes, and reports whether there was any. Signal 0 only asks. A process that it has found
// once stays a part of the tree.
type Tree func(ctx context.Context, sig syscall.Signal) (found bool, err error)

// End sends SIGTERM, and SIGKILL to what is left after JobGrace. It returns once no process is left.
func (t Tree) End(ctx context.Context) error {
	began, sig := time.Now(), syscall.SIGTERM
	for {
		found, err := t(ctx, sig)
		switch waited := time.Since(began); {
		case err != nil || !found:
			return err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case waited > 2*JobGrace && sig == syscall.SIGKILL:
			return errors.New("some of its processes are still there after SIGKILL")
		case waited > JobGrace:
			sig = syscall.SIGKILL
		default:
			sig = 0
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// HostTree returns the processes of a command that has a session of its own on the host.
func (n Note) HostTree(reach Reach) Tree {
	var known []runner.ProcessInfo
	return func(_ context.Context, sig syscall.Signal) (bool, error) {
		all, err := runner.Processes()
		known = n.jobProcesses(all, reach, known)
		for _, process := range known {
			process.Signal(sig)
		}
		return len(known) > 0, err
	}
}

// jobProcesses picks the job's processes from all, which has each before its children. Those in known count too.
func (n Note) jobProcesses(all []runner.ProcessInfo, reach Reach, known []runner.ProcessInfo) []runner.ProcessInfo {
	// With the keeper and the leader both gone, as after a reboot, the session's id may be someone else's.
	hasSession := n.Leader.PID != 0 && (n.Starter.IsAlive() || n.Leader.IsAlive())
	belongs := func(process runner.ProcessInfo) bool {
		return (hasSession && process.Session == n.Leader.PID) || (reach == WholeTree && process.StartedWith(n.Env())) ||
			slices.ContainsFunc(known, func(earlier runner.ProcessInfo) bool { return earlier.ProcessID == process.ProcessID })
	}
	var found []runner.ProcessInfo
	isFound := map[int]bool{}
	for _, process := range all {
		if isFound[process.Parent] || belongs(process) {
			found, isFound[process.PID] = append(found, process), true
		}
	}
	return slices.DeleteFunc(found, func(process runner.ProcessInfo) bool { return process.PID == os.Getpid() || isSharedDaemon(process) })
}

// isSharedDaemon reports whether a process is git's credential cache, which serves the user's other commands too, and stays in the
// session that started it.
func isSharedDaemon(process runner.ProcessInfo) bool {
	return process.HasArgumentEnding("credential-cache--daemon")
}
