package container

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"fr/cmd/internal/container/ports"
	"fr/cmd/internal/kube"
	"fr/cmd/internal/pod/link"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/runner"
)

// Forward brings the pod's ports to their leases, until ctx ends. kubectl gives up at each connection that the pod refuses, and with each
// pod, so it is started again. listening is called the first time that all ports are there.
func (p Pod) Forward(ctx context.Context, leases []ports.Lease, listening func()) error {
	var pairs []string
	for _, lease := range leases {
		pairs = append(pairs, fmt.Sprint(lease.Host, ":", lease.Number))
	}
	for began, said := false, ""; ; {
		var problem strings.Builder
		count := 0
		err := runner.Stream(ctx, p.client().Forward(p.place.Object, ports.Address, pairs...), link.WriterFunc(func(data []byte) error {
			if count += strings.Count(string(data), "Forwarding from"); count == len(pairs) && !began {
				began = true
				listening()
			}
			return nil
		}), &problem)
		cause := ui.OneLine(errors.New(kube.WithoutLog(problem.String())))
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if !began {
			return refusal.New(refusal.ToolFailed, "the ports of %s can't be forwarded", p.container.Owner.Name()).Because(err).Listing(cause).
				Then("check that no other `fr forward` has them, and that the pod runs")
		} else if _, err := p.usableState(); err != nil {
			return err
		}
		if count > 0 {
			said = ""
			continue
		} else if cause != said {
			said = cause
			p.container.Project.Log.Noticef("waiting for the pod: %s", cause)
		}
		select {
		case <-ctx.Done():
		case <-time.After(2 * time.Second):
		}
	}
}
