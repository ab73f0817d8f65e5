//go:build !linux

package runner

import "syscall"

// endsWithParent changes nothing here: only Linux signals a child whose parent dies.
func endsWithParent(attributes *syscall.SysProcAttr) *syscall.SysProcAttr { return attributes }
