package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"os"

	"fr/cmd/internal/network"
)

// A relay and its broker speak HTTP/2 over the streams of one `docker exec`, so the key stays on the host, and no socket is shared.

// deniedHeader marks the broker's own refusals.
const deniedHeader = "Fr-Denied"

func onlyHTTP2() *http.Protocols {
	protocols := new(http.Protocols)
	protocols.SetUnencryptedHTTP2(true)
	return protocols
}

// connectionOver makes a connection of two streams. It calls ended when the incoming one ends.
func connectionOver(in io.Reader, out io.Writer, ended func()) net.Conn {
	near, far := net.Pipe()
	go func() { _, _ = io.Copy(out, far); _ = far.Close() }()
	go func() { _, _ = io.Copy(far, in); _ = far.Close(); ended() }()
	return near
}

// relay prints its port on a line, and then passes each request on until its input ends.
func relay(ctx context.Context, r network.Relay, in io.Reader, out io.Writer) error {
	listener, err := listenInside(r.Subnet, r.Port)
	if err != nil {
		return err
	}
	log, err := os.OpenFile("/proc/1/fd/1", os.O_WRONLY, 0) // the proxy's own output
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintln(out, addressOf(listener.Addr()).Port()); err != nil {
		return err
	}
	end := func() { _ = listener.Close() }
	transport := &http.Transport{Protocols: onlyHTTP2(), DisableCompression: true}
	transport.DialContext = func(context.Context, string, string) (net.Conn, error) { return connectionOver(in, out, end), nil }
	toBroker, err := transport.NewClientConn(ctx, "http", "broker:80")
	if err != nil {
		return err
	}
	toBroker.SetStateHook(func(connection *http.ClientConn) {
		if connection.Err() != nil {
			end()
		}
	})
	err = newServer(&httputil.ReverseProxy{
		Transport: toBroker, FlushInterval: -1,
		Rewrite: func(p *httputil.ProxyRequest) { p.Out.URL.Scheme, p.Out.URL.Host = "http", "broker" },
		ModifyResponse: func(response *http.Response) error {
			event := network.Event{Host: r.API.Host, Port: r.API.Port, Verdict: network.Allowed, Reason: network.Brokered}
			if response.Header.Get(deniedHeader) != "" {
				event.Verdict, event.Reason = network.Denied, network.NotBrokered
			}
			record(log, event)
			return nil
		},
	}).Serve(listener)
	if errors.Is(err, net.ErrClosed) {
		return nil
	}
	return err
}
