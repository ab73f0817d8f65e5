package devc

import (
	"cmp"
	"context"
	_ "embed"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

//go:embed scripts/tree.sh
var treeScript string

// ProcessTree is a command in a container, with the processes that it has started.
type ProcessTree struct {
	// Leader is what Started was given by an Exec that has WithStartTime, or "".
	Leader string
	// Mark is a NAME=value entry that only this command's processes have, or "". With it, the tree includes daemons.
	Mark string

	// known has the processes that were found last. They stay in the tree when their parent has ended.
	known []string
}

// Signal sends a signal to each process, and reports whether there was any. Signal 0 only asks.
func (t *ProcessTree) Signal(ctx context.Context, login Login, sig syscall.Signal) (bool, error) {
	name := cmp.Or(strings.TrimPrefix(unix.SignalName(sig), "SIG"), "0")
	out, err := login.Script(ctx, treeScript, append([]string{name, t.Leader, t.Mark}, t.known...)...)
	if err != nil {
		return false, err
	}
	t.known = strings.Fields(out)
	return len(t.known) > 0, nil
}
