package runner

import "syscall"

// endsWithParent keeps a child from working on after fr was killed, when the
// locks that covered its work are gone.
func endsWithParent(attributes *syscall.SysProcAttr) *syscall.SysProcAttr {
	attributes.Pdeathsig = syscall.SIGTERM
	return attributes
}
