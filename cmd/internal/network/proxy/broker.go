package proxy

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"fr/cmd/internal/network"
	"fr/runner"
)

// broker serves one loan until its input ends, as it does when fr is killed. If the proxy restarts, it starts its relay again.
func broker(ctx context.Context, in io.Reader, out io.Writer) error {
	var b network.Broker
	if err := json.NewDecoder(in).Decode(&b); err != nil {
		return err
	}
	ctx, end := context.WithCancel(ctx)
	defer end()
	go func() { _, _ = io.Copy(io.Discard, in); end() }()
	api, err := url.Parse(b.URL)
	if err != nil {
		return err
	}
	settings := network.Relay{Subnet: b.Subnet, API: network.Rule{Host: api.Hostname()}}
	if settings.API.Port, err = portOf(api.Scheme, api.Port()); err != nil {
		return err
	}
	lender := newLender(b.Loan, api)
	for ctx.Err() == nil {
		err := runRelay(ctx, b.Exec, settings, func(port int, connection net.Conn) {
			if settings.Port == 0 {
				_, _ = fmt.Fprintln(out, port)
			}
			settings.Port = port
			server := newServer(lender)
			server.Protocols, server.IdleTimeout, server.ReadHeaderTimeout = onlyHTTP2(), 0, 0
			_ = server.Serve(&oneConnection{connection}) // that returns at once, and the connection is served on
		})
		if settings.Port == 0 {
			return errors.Join(errors.New("the relay in the proxy did not start"), err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(500 * time.Millisecond):
		}
	}
	return nil
}

// runRelay calls started once the relay listens, and returns when it has ended.
func runRelay(ctx context.Context, exec runner.Command, settings network.Relay, started func(port int, connection net.Conn)) error {
	input, toRelay, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _, _ = input.Close(), toRelay.Close() }()
	fromRelay, output := io.Pipe()
	text, _ := json.Marshal(settings) // all of it encodes
	exec.Args, exec.Stdin = append(slices.Clip(exec.Args), string(network.RelayTask), string(text)), input
	var complaints strings.Builder
	relay, err := runner.Attach(ctx, exec, output, &complaints)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = toRelay.Close() })()
	go func() { _, err = relay.Wait(); _ = output.Close() }()
	var port int
	stream, ended := bufio.NewReader(fromRelay), make(chan struct{})
	if _, unread := fmt.Fscanln(stream, &port); unread == nil {
		started(port, connectionOver(stream, toRelay, func() { close(ended) }))
		<-ended
	}
	_ = toRelay.Close()
	_, _ = io.Copy(io.Discard, stream)
	return errors.Join(err, errors.New(strings.TrimSpace(complaints.String())))
}

// oneConnection is a listener that has a single connection to give.
type oneConnection struct{ waiting net.Conn }

func (l *oneConnection) Accept() (net.Conn, error) {
	connection := l.waiting
	if l.waiting = nil; connection == nil {
		return nil, net.ErrClosed
	}
	return connection, nil
}

func (*oneConnection) Close() error   { return nil }
func (*oneConnection) Addr() net.Addr { return &net.TCPAddr{} }
