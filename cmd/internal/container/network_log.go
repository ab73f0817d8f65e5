package container

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"fr/cmd/internal/network"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/devc"
)

// Traffic is all requests for one destination that the proxy treated alike.
type Traffic struct {
	network.Event
	Count int `json:"count"`
}

// NetworkLog sums up what the proxy has allowed and denied since it was made, with the latest last. It need not be running.
func (c Container) NetworkLog(ctx context.Context) ([]Traffic, error) {
	if _, err := c.closedState(); err != nil {
		return nil, err
	}
	group, err := c.Group(ctx)
	if err != nil {
		return nil, err
	}
	server, exists := group.Proxy()
	if !exists {
		return nil, c.noContainer()
	}
	var lines, complaints bytes.Buffer
	if err := c.Project.Engine.Logs(ctx, server.ID, devc.LogOptions{}, &lines, &complaints); err != nil {
		return nil, errors.Join(err, errors.New(complaints.String()))
	}
	return sumUp(lines.Bytes()), nil
}

func sumUp(log []byte) []Traffic {
	all, places := []Traffic{}, map[network.Event]int{}
	for line := range bytes.Lines(log) {
		var event network.Event
		if json.Unmarshal(line, &event) != nil { // the engine may have cut it when it began a new file
			continue
		}
		kind := event
		kind.Last = time.Time{}
		if _, known := places[kind]; !known {
			places[kind], all = len(all), append(all, Traffic{})
		}
		all[places[kind]] = Traffic{Event: event, Count: all[places[kind]].Count + 1}
	}
	slices.SortStableFunc(all, func(a, b Traffic) int { return a.Last.Compare(b.Last) })
	return all
}

// DeniedSince lists, as one would allow them, the hosts that the proxy has denied since a time. A log that can't be read lists none.
func (c Container) DeniedSince(ctx context.Context, since time.Time) []string {
	all, _ := c.NetworkLog(ctx)
	var denied network.List
	for _, traffic := range all {
		if !traffic.Last.Before(since) && (traffic.Reason == network.NotListed || traffic.Reason == network.PrivateAddress) {
			denied = append(denied, network.RuleFor(cmp.Or(traffic.Address, traffic.Host), traffic.Port))
		}
	}
	return denied.Strings()
}

// blameDenials adds the hosts that were denied to the failure of a lifecycle command. Few programs show what the proxy told them.
func (c Container) blameDenials(ctx context.Context, failure error, since time.Time) error {
	refused, ok := errors.AsType[*refusal.Error](failure)
	if !ok {
		return failure
	}
	if denied := c.DeniedSince(ctx, since); len(denied) > 0 {
		cure := "add it to `network: {allow: […]}` in the profiles file"
		if c.Branch != "" {
			cure = "ask the operator to run `fr network allow -b " + c.Branch + " HOST`"
		}
		refused.Details = append(refused.Details, "the closed network denied: "+ui.ShortList(denied))
		refused.Next = "if the command needs such a host, " + cure + ". Otherwise " + strings.TrimSpace(refused.Next)
	}
	return failure
}
