package link

import (
	"context"
	"errors"
	"slices"

	"fr/cmd/internal/pod/files"
)

// Tree is a folder in the pod.
type Tree struct {
	Link *Link
	files.Tree
	// Seen is the host's count of the volume's changes.
	Seen files.Counter
}

// ErrWentBack means that the volume lacks changes that it had before, as after the restore of a snapshot.
var ErrWentBack = errors.New("the pod's volume has gone back to an earlier state")

// ask is that of Link, for this folder. It notes the count before the caller acts on the reply.
func (t Tree) ask(ctx context.Context, call Call, request Request, between func(*Wire) error) (Reply, error) {
	request.Tree, request.Seen = t.Tree, t.Seen.Read()
	reply, err := t.Link.ask(ctx, call, request, between)
	if t.Seen.Note(reply.Count); reply.WentBack {
		err = ErrWentBack
	}
	return reply, err
}

// CatchUp accepts a volume that has gone back. Its count then exceeds that of any snapshot, so a second restore shows too.
func (t Tree) CatchUp(ctx context.Context) error {
	_, err := t.ask(ctx, CatchUp, Request{}, nil)
	return err
}

// Known is the last listing that fr got of a Tree.
type Known struct {
	Version string
	Listing files.Listing
}

// Scan brings known up to date. Only the difference is sent, so scope.Also is asked for only where the listing lacks it.
func (t Tree) Scan(ctx context.Context, known *Known, scope files.Scope) (unreadable []string, _ error) {
	for {
		if known.Version == "" { // the reply is then the whole listing
			known.Listing = files.Listing{}
		}
		request := Request{Scope: scope, Since: known.Version}
		request.Scope.Also = slices.DeleteFunc(slices.Clone(scope.Also), func(name string) bool {
			return known.Listing[name].Kind != files.Absent
		})
		reply, err := t.ask(ctx, Scan, request, nil)
		if err != nil {
			return nil, err
		} else if reply.Version == "" && known.Version != "" {
			*known = Known{}
			continue
		}
		if known.Version = reply.Version; known.Listing == nil {
			known.Listing = files.Listing{}
		}
		for name, entry := range reply.Changed {
			known.Listing.Set(name, entry)
		}
		return reply.Unreadable, nil
	}
}

// Fetch makes changes on the host, with content from the pod. If the connection is lost, it still returns the outcomes so far.
func (t Tree) Fetch(ctx context.Context, into files.Tree, changes []files.Change) (outcomes []files.Outcome, err error) {
	if len(changes) == 0 {
		return nil, nil
	}
	_, err = t.ask(ctx, Send, Request{Changes: changes}, func(wire *Wire) (err error) {
		outcomes, err = into.Receive(wire, changes)
		return err
	})
	return outcomes, err
}

// Deliver makes changes in the pod, with content from the host.
func (t Tree) Deliver(ctx context.Context, from files.Tree, changes []files.Change) ([]files.Outcome, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	reply, err := t.ask(ctx, Receive, Request{Changes: changes}, func(wire *Wire) error {
		return from.Send(wire, changes)
	})
	if err == nil && len(reply.Outcomes) != len(changes) {
		return nil, errors.New("the pod's answer does not fit the files that were sent")
	}
	return reply.Outcomes, err
}

// Rename gives something another name in its folder.
func (t Tree) Rename(ctx context.Context, name, base string) error {
	_, err := t.ask(ctx, Rename, Request{Name: name, NewBase: base}, nil)
	return err
}

// Lock takes git's lock on a file. unlock is nil if git holds it. The lock ends with the connection too.
func (t Tree) Lock(ctx context.Context, name string) (unlock func(), _ error) {
	wire, end, err := t.Link.begin(context.WithoutCancel(ctx), Lock)
	if err != nil {
		return nil, err
	}
	var reply Reply
	if err = wire.Put(Request{Tree: t.Tree, Name: name}); err == nil {
		err = wire.Get(&reply)
	}
	if err != nil || reply.Taken || reply.Problem != "" {
		if err = end(err); err == nil && reply.Problem != "" {
			err = errors.New("in the pod: " + reply.Problem)
		}
		return nil, err
	}
	return func() { // a command that starts next must find it free
		if wire.Put(Request{}) == nil {
			_ = wire.Get(&reply)
		}
		_ = end(nil)
	}, nil
}
