package runner

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

func listPIDs() ([]int, error) {
	entries, err := os.ReadDir("/proc")
	var pids []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids, err
}

func readProcess(pid int) (ProcessInfo, error) {
	// These are the places of four fields in the stat file, counted from the end of the program's name.
	const state, parent, start, ignored = 0, 1, 19, 30
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return ProcessInfo{}, err
	}
	end := bytes.LastIndexByte(data, ')')
	_, name, _ := strings.Cut(string(data[:max(end, 0)]), "(")
	fields := strings.Fields(string(data[end+1:]))
	if len(fields) <= ignored || fields[state] == "Z" {
		return ProcessInfo{}, os.ErrProcessDone
	}
	started, startErr := strconv.ParseUint(fields[start], 10, 64)
	mask, maskErr := strconv.ParseUint(fields[ignored], 10, 64)
	parentPID, parentErr := strconv.Atoi(fields[parent])
	process := ProcessInfo{ProcessID: ProcessID{PID: pid, Start: started}, Name: name, Parent: parentPID, ignored: mask}
	return process, errors.Join(startErr, maskErr, parentErr)
}

func readEnviron(pid int) []byte {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)) // that of another user's process can't be read
	return data
}

// Namespace names the set of processes that fr can see. In a sandbox with its own, process ids mean something else.
func Namespace() string {
	name, _ := os.Readlink("/proc/self/ns/pid") // a system without namespaces has one set
	return name
}

func readArguments(pid int) []byte {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)) // it may have ended
	return data
}
