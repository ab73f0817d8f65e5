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

// Forward brings the pod's ports to their leases, until ctx ends or the workspace is removed. kubectl gives up with each pod, and may at a
// connection that the pod refuses, so it is started again. listening is called the first time that all ports are there.
func (p Pod) Forward(ctx context.Context, leases []ports.Lease, listening func()) error {
	var pairs []string
	for _, lease := range leases {
		pairs = append(pairs, fmt.Sprint(lease.Host, ":", lease.Number))
	}
	log, began, said := p.container.Project.Log, false, ""
	for {
		saved, err := p.container.loadState()
		if err != nil {
			return err
		} else if !saved.hasWork() {
			log.Noticef("the pod of %s has been removed", p.container.Owner.Name())
			return nil
		}
		var problem strings.Builder
		count := 0
		once, end := p.whileUnchanged(ctx, saved)
		// Its own words say more than its exit code.
		_ = runner.Stream(once, p.client().Forward(p.place.Object, ports.Address, pairs...), link.WriterFunc(func(data []byte) error {
			if count += strings.Count(string(data), "Forwarding from"); count == len(pairs) && !began {
				began = true
				listening()
			}
			return nil
		}), &problem)
		end()
		switch cause := ui.OneLine(errors.New(kube.WithoutLog(problem.String()))); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !began:
			return refusal.New(refusal.ToolFailed, "the ports of %s can't be forwarded:", p.container.Owner.Name()).Listing(cause).
				Then("check that no other `fr forward` has them, and that the pod runs")
		case count > 0:
			said = ""
			continue
		case cause != said:
			said = cause
			log.Noticef("waiting for the pod: %s", cause)
		}
		select {
		case <-ctx.Done():
		case <-time.After(2 * time.Second):
		}
	}
}

// whileUnchanged returns a context that ends once another fr has replaced or removed the pod. kubectl would notice that only by failing
// the next connection.
func (p Pod) whileUnchanged(ctx context.Context, saved containerState) (context.Context, func()) {
	ctx, end := context.WithCancel(ctx)
	go func() {
		defer end()
		for now := saved; now.ContainerID == saved.ContainerID && now.hasWork(); now, _ = p.container.loadState() {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
			}
		}
	}()
	return ctx, end
}
