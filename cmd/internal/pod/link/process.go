package link

import (
	"context"
	"errors"
	"io"
	"sync"

	"fr/devc"
)

// Run makes a Link a devc.Starter.
func (l *Link) Run(ctx context.Context, p devc.Process) (int, error) {
	wire, end, err := l.begin(ctx, Run)
	if err != nil {
		return 0, err
	}
	start := Start{
		Args: p.Args, Env: p.Env, IfOrphaned: p.IfOrphaned, User: p.User, HasInput: p.Stdin != nil, HasTerminal: p.Terminal != nil,
	}
	if start.HasTerminal {
		start.Size = <-p.Terminal
	}
	if err := wire.Tell(start); err != nil {
		return 0, end(err)
	}
	relayInput(wire, p)
	for {
		var output Output
		if err := wire.Listen(&output); err != nil {
			return 0, end(err)
		} else if output.Problem != "" {
			return 0, errors.Join(errors.New("in the pod: "+output.Problem), end(nil))
		} else if output.Ended {
			return output.Code & 0xff, end(nil)
		}
		if len(output.Stdout) > 0 {
			_, err = p.Stdout.Write(output.Stdout)
		} else {
			_, err = p.Stderr.Write(output.Stderr)
		}
		if err != nil {
			return 0, errors.Join(err, end(nil))
		}
	}
}

func relayInput(wire *Wire, p devc.Process) {
	var sending sync.Mutex
	tell := func(input Input) error {
		sending.Lock()
		defer sending.Unlock()
		return wire.Tell(input)
	}
	if p.Terminal != nil {
		go func() {
			for size := range p.Terminal {
				_ = tell(Input{Size: size}) // Run notices a lost connection
			}
		}()
	}
	if p.Stdin != nil {
		go func() {
			_, _ = io.Copy(WriterFunc(func(data []byte) error { return tell(Input{Data: data}) }), p.Stdin)
			_ = tell(Input{End: true})
		}()
	}
}

// WriterFunc is a writer that takes all that it is given.
type WriterFunc func(data []byte) error

func (f WriterFunc) Write(data []byte) (int, error) { return len(data), f(data) }
