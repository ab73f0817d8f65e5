// Package proxy is the program that stands between a closed network and everything else. network.Task lists what it does.
package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"path"
	"strconv"
	"time"

	"fr/cmd/internal/network"
)

// Run does the task that the arguments name.
func Run(ctx context.Context, args []string, in io.Reader, out io.Writer) error {
	log.SetOutput(io.Discard) // net/http would add a line to the log for each client that hangs up
	if len(args) == 1 && network.Task(args[0]) == network.BrokerTask {
		return broker(ctx, in, out)
	} else if len(args) == 2 {
		switch settings := args[1]; network.Task(args[0]) {
		case network.ServeTask:
			return with(settings, func(s network.Service) error {
				return serve(ctx, s, path.Join(network.ListFolder, network.ListFile), out)
			})
		case network.SealTask:
			return with(settings, seal)
		case network.ProbeTask:
			return with(settings, probe)
		case network.RelayTask:
			return with(settings, func(r network.Relay) error { return relay(ctx, r, in, out) })
		case network.BrokerTask:
		}
	}
	return errors.New("fr starts this program itself; see `fr network --help`")
}

func with[T any](text string, task func(T) error) error {
	var settings T
	if err := json.Unmarshal([]byte(text), &settings); err != nil {
		return err
	}
	return task(settings)
}

// record writes one line of the log.
func record(out io.Writer, event network.Event) {
	event.Last = time.Now().UTC()
	_ = json.NewEncoder(out).Encode(event) // a full disk is no reason to cut the workspace off
}

// insideListener accepts connections only from the closed network. The proxy is on the engine's default network too.
type insideListener struct {
	*net.TCPListener
	subnet netip.Prefix
}

func listenInside(subnet netip.Prefix, port int) (insideListener, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{Port: port})
	return insideListener{listener, subnet}, err
}

func (l insideListener) Accept() (net.Conn, error) {
	for {
		client, err := l.AcceptTCP()
		if err != nil {
			return nil, err
		} else if l.subnet.Contains(addressOf(client.RemoteAddr()).Addr()) {
			return client, nil
		}
		_ = client.Close()
	}
}

func addressOf(address net.Addr) netip.AddrPort {
	parsed, _ := netip.ParseAddrPort(address.String()) // that of a TCP or UDP socket always parses
	return parsed
}

func newServer(handler http.Handler) *http.Server {
	return &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, IdleTimeout: 5 * time.Minute, MaxHeaderBytes: 256 << 10}
}

// portOf returns the port that a URL names, or that of its scheme.
func portOf(scheme, written string) (uint16, error) {
	if written == "" {
		written = map[string]string{"http": "80", "https": "443"}[scheme]
	}
	port, err := strconv.ParseUint(written, 10, 16)
	if port == 0 {
		err = errors.New("no port")
	}
	return uint16(port), err
}
