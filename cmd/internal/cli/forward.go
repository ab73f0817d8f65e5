package cli

import (
	"fr/cmd/internal/container/ports"
)

type forwardCmd struct {
	branchArg
	workspaceFlags
}

func (forwardCmd) Help() string {
	return examples("It prints each port's address, and runs until you press ctrl-c. The ports of a workspace on this machine need no "+
		"forwarding, so for one of those it only prints them.", "fr forward feat/login")
}

func (c forwardCmd) Run(a *app) error {
	w, err := c.ProvideWorkspace(a)
	if err != nil {
		return err
	}
	return a.quietIfInterrupted(w.Forward(a.ctx, func(leases []ports.Lease) {
		for _, lease := range leases {
			_ = a.printf("port %s is at %s:%d", lease.Port, ports.Address, lease.Host) // they work without a reader
		}
	}))
}
