package runner

import "syscall"

// InOwnGroup reports whether signals sent to fr's process group miss the command.
func (p *Process) InOwnGroup() bool {
	group, err := syscall.Getpgid(p.cmd.Process.Pid)
	return err == nil && group != syscall.Getpgrp()
}
