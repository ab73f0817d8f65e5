package runner

import (
	"os"

	"golang.org/x/sys/unix"
)

func listPIDs() ([]int, error) {
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	pids := make([]int, len(all))
	for i := range all {
		pids[i] = int(all[i].Proc.P_pid)
	}
	return pids, err
}

func readProcess(pid int) (ProcessInfo, error) {
	const zombie = 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return ProcessInfo{}, err
	} else if info.Proc.P_stat == zombie {
		return ProcessInfo{}, os.ErrProcessDone
	}
	id := ProcessID{PID: pid, Start: uint64(info.Proc.P_starttime.Nano())}
	name := unix.ByteSliceToString(info.Proc.P_comm[:])
	return ProcessInfo{ProcessID: id, Name: name, Parent: int(info.Eproc.Ppid), ignored: uint64(info.Proc.P_sigignore)}, nil
}

// readEnviron returns the arguments too, before the variables.
func readEnviron(pid int) []byte {
	data, _ := unix.SysctlRaw("kern.procargs2", pid) // that of another user's process can't be read
	return data
}

// Namespace names the set of processes that fr can see. macOS has only one.
func Namespace() string { return "" }

// readArguments returns the variables too, after the arguments.
func readArguments(pid int) []byte { return readEnviron(pid) }
