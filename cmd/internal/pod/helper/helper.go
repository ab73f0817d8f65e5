// Package helper is the program that fr runs in a pod, once for each connection. It lists and copies files, and starts commands.
package helper

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/hashicorp/yamux"

	"fr/cmd/internal/pod/files"
	"fr/cmd/internal/pod/link"
)

// Helper serves one connection.
type Helper struct {
	// User is whom the files belong to, or "" for the container's own user.
	User string
	// Volume and Instance, unless they are "", are the only volume and the only start of the container that fr is ready to work with.
	Volume, Instance string
	// Count counts the volume's changes.
	Count files.Counter
}

// Serve answers calls until the connection ends, and returns once the commands that it started have ended too.
func (h Helper) Serve(connection io.ReadWriteCloser) error {
	instance, err := currentInstance()
	volume, _ := os.ReadFile(link.VolumeFile) // a new volume has none
	if err != nil {
		return err
	} else if (h.Instance != "" && h.Instance != instance) || (h.Volume != "" && h.Volume != string(volume)) {
		return errors.New(link.Replaced)
	}
	owner, err := findAccount(h.User)
	if err != nil {
		return err
	}
	session, err := yamux.Server(connection, link.Settings(true))
	if err != nil {
		return err
	}
	var calls sync.WaitGroup
	defer calls.Wait()
	for {
		stream, err := session.AcceptStream()
		if err != nil {
			return nil // fr has finished, or is gone
		}
		calls.Go(func() {
			defer func() { _ = stream.Close() }()
			var call [1]byte
			if _, err := io.ReadFull(stream, call[:]); err != nil {
				return
			}
			wire := link.NewWire(stream, link.Call(call[0]))
			if link.Call(call[0]) == link.Run {
				run(wire, session.CloseChan())
			} else {
				h.answer(wire, link.Call(call[0]), owner, instance)
			}
		})
	}
}

// currentInstance names this start of the container by when its first process began.
func currentInstance() (string, error) {
	const startTime = 19 // the position of that field, after the program's name
	stat, err := os.ReadFile("/proc/1/stat")
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // a sandbox may hide it
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= startTime {
		return "", fmt.Errorf("read the start of the container's first process: %w", err)
	}
	return strings.TrimSpace(string(boot)) + "-" + fields[startTime], nil
}

func (h Helper) answer(wire *link.Wire, call link.Call, owner account, instance string) {
	var request link.Request
	var reply link.Reply
	err := wire.Get(&request)
	if err != nil {
		return
	}
	tree := request.Tree
	if owner.isOther {
		tree.Owner = &files.Owner{User: int(owner.Uid), Group: int(owner.Gid)}
	}
	switch call {
	case link.Greet:
		reply.Instance, reply.User = instance, owner.name
	case link.Scan:
		reply, err = h.scan(tree, request)
	case link.Send:
		err = tree.Send(wire, request.Changes)
	case link.Receive:
		outcomes, failure := tree.Receive(wire, request.Changes)
		if reply.Count, err = h.Count.Pass(0); err == nil {
			reply.Outcomes, err = outcomes, failure
		}
	case link.CatchUp:
		reply.Count, err = h.Count.Pass(request.Seen)
	case link.Rename:
		err = tree.Rename(request.Name, request.NewBase)
	case link.Lock:
		reply, err = holdLock(wire, tree, request.Name)
	case link.EndAll:
		err = endAll()
	default:
		err = errors.New("unknown call")
	}
	if err != nil {
		reply.Problem = err.Error()
	}
	_ = wire.Tell(reply) // fr notices a lost connection
}

func (h Helper) scan(tree files.Tree, request link.Request) (link.Reply, error) {
	if h.Count.Read() < request.Seen {
		return link.Reply{WentBack: true}, nil
	}
	scanned, err := tree.Scan(request.Scope)
	if err != nil {
		return link.Reply{}, err
	}
	reply := link.Reply{Version: scanned.Version, Changed: scanned.Changed, Unreadable: scanned.Unreadable}
	if request.Since == "" {
		reply.Changed = scanned.Listing
	} else if request.Since != scanned.OldVersion {
		reply = link.Reply{}
	}
	// A whole listing may have changes that a scan found before it was cut short.
	if reply.Count = h.Count.Read(); len(reply.Changed) > 0 || request.Since == "" {
		tree.Flush(reply.Changed)
		reply.Count, err = h.Count.Pass(0)
	}
	return reply, err
}

func endAll() error {
	if os.Getenv(link.InPodVariable) == "" {
		return errors.New("this is not a pod of fr's")
	} else if err := syscall.Kill(-1, syscall.SIGKILL); !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}
