package runner

import (
	"bytes"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// ProcessID names one process of this machine for good. The system gives a PID out again, but not with the same start time.
type ProcessID struct {
	PID int `json:"pid"`
	// Start is in a unit that depends on the system.
	Start uint64 `json:"start"`
}

// ProcessInfo describes a process that has not ended.
type ProcessInfo struct {
	ProcessID
	// Name is its program's, cut short by the system.
	Name           string
	Session, Group int
	// Parent is the PID of its parent.
	Parent int
	// ignored has bit n-1 set if the process ignores signal n.
	ignored uint64
}

// Self describes fr's own process.
func Self() (ProcessInfo, error) { return describe(os.Getpid()) }

// Processes lists the processes of this machine that fr may look at, each before its children. That is the order to signal them in:
// a shell that saw its child end first would go on to its next command.
func Processes() ([]ProcessInfo, error) {
	pids, err := listPIDs()
	var processes []ProcessInfo
	for _, pid := range pids {
		if process, err := describe(pid); err == nil {
			processes = append(processes, process)
		}
	}
	return parentsFirst(processes), err
}

func parentsFirst(processes []ProcessInfo) []ProcessInfo {
	unplaced := map[int]ProcessInfo{}
	for _, process := range processes {
		unplaced[process.PID] = process
	}
	var ordered []ProcessInfo
	var place func(pid int)
	place = func(pid int) {
		if process, found := unplaced[pid]; found {
			delete(unplaced, pid)
			place(process.Parent)
			ordered = append(ordered, process)
		}
	}
	for _, process := range processes {
		place(process.PID)
	}
	return ordered
}

// ParentProcess describes the process's parent.
func (p ProcessInfo) ParentProcess() (ProcessInfo, error) { return describe(p.Parent) }

// describe fails for a process that has ended.
func describe(pid int) (ProcessInfo, error) {
	process, err := readProcess(pid)
	if err == nil {
		process.Session, err = unix.Getsid(pid)
	}
	if err == nil {
		process.Group, err = unix.Getpgid(pid)
	}
	return process, err
}

// IsAlive reports whether the process is still running.
func (id ProcessID) IsAlive() bool {
	process, err := readProcess(id.PID)
	return err == nil && process.ProcessID == id
}

// Signal sends a signal, unless the process has ended.
func (id ProcessID) Signal(sig syscall.Signal) {
	if id.IsAlive() {
		_ = syscall.Kill(id.PID, sig) // the caller sees whether it ends
	}
}

// Ignores reports whether the process ignores a signal.
func (p ProcessInfo) Ignores(sig syscall.Signal) bool { return p.ignored&(1<<(sig-1)) != 0 }

// StartedWith reports whether the process was given a NAME=value entry in its environment.
func (id ProcessID) StartedWith(entry string) bool {
	return slices.ContainsFunc(bytes.Split(readEnviron(id.PID), []byte{0}), func(found []byte) bool { return string(found) == entry })
}

// HasArgumentEnding reports whether the process's program or one of its arguments ends in suffix.
func (id ProcessID) HasArgumentEnding(suffix string) bool {
	return bytes.Contains(readArguments(id.PID), []byte(suffix+"\x00"))
}
