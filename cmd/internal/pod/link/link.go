package link

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/yamux"

	"fr/runner"
)

// LostError means that the connection has ended, or never came about.
type LostError struct {
	// Output is what kubectl or the helper said.
	Output string
}

func (e *LostError) Error() string {
	return strings.TrimSuffix("no connection to the pod: "+e.Output, ": ")
}

// IsLost reports whether an error is or wraps a LostError.
func IsLost(err error) bool {
	_, lost := errors.AsType[*LostError](err)
	return lost
}

// Link is one connection. It is safe for concurrent use.
type Link struct {
	session *yamux.Session
	// said returns what the carrier said as it ended.
	said func() string
}

// pipes is the stdout and the stdin of a process.
type pipes struct{ from, to *os.File }

func (p pipes) Read(data []byte) (int, error)  { return p.from.Read(data) }
func (p pipes) Write(data []byte) (int, error) { return p.to.Write(data) }
func (p pipes) Close() error                   { return errors.Join(p.to.Close(), p.from.Close()) }

// Open starts a command whose stdin and stdout lead to the helper. It does not wait for an answer.
func Open(ctx context.Context, carrier runner.Command) (*Link, error) {
	stdin, to, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	from, stdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	var stderr bytes.Buffer
	carrier.Stdin = stdin
	process, err := runner.Attach(context.WithoutCancel(ctx), carrier, stdout, &stderr)
	if err != nil {
		return nil, errors.Join(err, pipes{from, to}.Close())
	}
	ended := make(chan struct{})
	go func() {
		_, _ = process.Wait() // its words say more than its exit code
		close(ended)
	}()
	return On(pipes{from, to}, func() string {
		select {
		case <-ended:
			return strings.TrimSpace(stderr.String())
		case <-time.After(time.Second):
			process.SignalGroup(syscall.SIGKILL)
			return runner.ErrTimeout.Error()
		}
	})
}

// On returns a link on a connection that exists.
func On(connection io.ReadWriteCloser, said func() string) (*Link, error) {
	session, err := yamux.Client(connection, Settings(false))
	return &Link{session, said}, err
}

// Close ends the connection. The helper and kubectl then end by themselves.
func (l *Link) Close() { _ = l.session.Close() }

// begin opens a call's stream. Call end with the call's error, and return what that makes of it.
func (l *Link) begin(ctx context.Context, call Call) (_ *Wire, end func(error) error, _ error) {
	explain := func(err error) error {
		if err == nil {
			return nil
		} else if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		l.Close()
		return &LostError{Output: l.said()}
	}
	stream, err := l.session.OpenStream()
	if err == nil {
		_, err = stream.Write([]byte{byte(call)})
	}
	if err != nil {
		return nil, nil, explain(err)
	}
	stop := context.AfterFunc(ctx, func() { _ = stream.SetDeadline(time.Now()) })
	return NewWire(stream, call), func(err error) error {
		stop()
		_ = stream.Close()
		return explain(err)
	}, nil
}

// ask makes a call. between, which may be nil, uses the wire before the reply.
func (l *Link) ask(ctx context.Context, call Call, request Request, between func(*Wire) error) (reply Reply, _ error) {
	wire, end, err := l.begin(ctx, call)
	if err != nil {
		return reply, err
	}
	if err = wire.Put(request); err == nil && between != nil {
		err = between(wire)
	}
	if err == nil {
		err = wire.Get(&reply)
	}
	if err = end(err); err == nil && reply.Problem != "" {
		err = errors.New("in the pod: " + reply.Problem)
	}
	return reply, err
}

// Greet returns the container's instance, and the name of the user whom the helper works for.
func (l *Link) Greet(ctx context.Context) (instance, user string, _ error) {
	reply, err := l.ask(ctx, Greet, Request{}, nil)
	return reply.Instance, reply.User, err
}

// EndAll kills each process of the container but its first.
func (l *Link) EndAll(ctx context.Context) error {
	_, err := l.ask(ctx, EndAll, Request{}, nil)
	return err
}
