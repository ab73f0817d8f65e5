package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"fr/cmd/internal/network"
)

const dialTimeout = 30 * time.Second

// serve runs the proxy and the published ports until ctx ends, or one of them fails.
func serve(ctx context.Context, service network.Service, listFile string, log io.Writer) error {
	failed := make(chan error, len(service.Forwards)+1)
	for _, forward := range service.Forwards {
		run, err := listenFor(forward, service.Subnet)
		if err != nil {
			return err
		}
		go func() { failed <- run() }()
	}
	listener, err := listenInside(service.Subnet, network.ProxyPort)
	if err != nil {
		return err
	}
	go func() { failed <- newServer(&filter{Service: service, listFile: listFile, log: log}).Serve(listener) }()
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}

// filter is an HTTP proxy that lets out only what is listed. It does not look into a tunnel.
type filter struct {
	network.Service
	listFile string
	log      io.Writer

	// transport keeps connections that were made under the list with the text listText, and so is replaced with it.
	mutex     sync.Mutex
	listText  string
	transport *http.Transport
}

func readList(file string) (list network.List, text []byte, err error) {
	if text, err = os.ReadFile(file); err == nil {
		err = json.Unmarshal(text, &list)
	}
	return list, text, err
}

// current returns the list as it is now, and a transport that keeps to it.
func (f *filter) current() (network.List, *http.Transport, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	list, text, err := readList(f.listFile)
	if err == nil && string(text) != f.listText {
		if f.transport != nil {
			f.transport.CloseIdleConnections()
		}
		dial := func(ctx context.Context, _, to string) (net.Conn, error) { return f.dial(ctx, list, to) }
		f.listText = string(text)
		f.transport = &http.Transport{DialContext: dial, DisableCompression: true, MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute}
	}
	return list, f.transport, err
}

// privateError is the failure to connect to a name that leads to an address which is private, and not listed.
type privateError struct{ address netip.Addr }

func (e privateError) Error() string { return e.address.String() + " is a private address" }

// dial judges each address as it connects to it, so a name can't lead elsewhere between the check and the connection.
func (f *filter) dial(ctx context.Context, list network.List, to string) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(to)
	if slices.Contains(f.Peers, host) { // for the programs that ignore NO_PROXY
		return dialInside(ctx, f.Subnet, "tcp", to)
	}
	return dialIf(ctx, "tcp", to, list.AllowsAddress)
}

func dialInside(ctx context.Context, subnet netip.Prefix, protocol, to string) (net.Conn, error) {
	return dialIf(ctx, protocol, to, func(address netip.AddrPort) bool { return subnet.Contains(address.Addr()) })
}

func dialIf(ctx context.Context, protocol, to string, allows func(netip.AddrPort) bool) (net.Conn, error) {
	dialer := net.Dialer{Timeout: dialTimeout, Control: func(_, text string, _ syscall.RawConn) error {
		address, err := netip.ParseAddrPort(text)
		if err == nil && !allows(address) {
			return privateError{address.Addr()}
		}
		return err
	}}
	return dialer.DialContext(ctx, protocol, to)
}

func (f *filter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	host, hostErr := network.CleanHost(r.URL.Hostname())
	port, portErr := portOf(r.URL.Scheme, r.URL.Port())
	isTunnel := r.Method == http.MethodConnect
	if hostErr != nil || portErr != nil || (!isTunnel && r.URL.Scheme != "http") {
		refuse(w, http.StatusBadRequest, "this proxy takes an http:// address, or CONNECT with a host and a port")
		return
	}
	list, transport, err := f.current()
	if err != nil {
		refuse(w, http.StatusServiceUnavailable, "the proxy can't read its list of hosts; ask the operator to run `fr rebuild`")
		return
	}
	to, event := network.Rule{Host: host, Port: port}, network.Event{Host: host, Port: port, Verdict: network.Allowed}
	isPeer := slices.Contains(f.Peers, host)
	conclude := func(failure error) {
		if private, ok := errors.AsType[privateError](failure); ok {
			event.Reason, event.Address = network.PrivateAddress, private.address.String()
			f.deny(w, event, fmt.Sprintf("%s leads to the private address %s", host, event.Address), network.RuleFor(event.Address, port))
			return
		} else if !isPeer {
			record(f.log, event)
		}
		if failure != nil {
			refuse(w, http.StatusBadGateway, fmt.Sprintf("%s is allowed, but can't be reached: %v", to, failure))
		}
	}
	switch {
	case !isPeer && !list.Covers(to):
		event.Reason = network.NotListed
		f.deny(w, event, fmt.Sprintf("%s is not allowed in this workspace", network.RuleFor(host, port)), network.RuleFor(host, port))
	case isTunnel:
		server, err := f.dial(r.Context(), list, to.String())
		if conclude(err); err == nil {
			tunnel(w, server)
		}
	default:
		(&httputil.ReverseProxy{
			Transport: transport, FlushInterval: -1, BufferPool: buffers{},
			Rewrite:        func(p *httputil.ProxyRequest) { p.Out.URL.Host, p.Out.URL.RawQuery = to.String(), p.In.URL.RawQuery },
			ModifyResponse: func(*http.Response) error { conclude(nil); return nil },
			ErrorHandler:   func(_ http.ResponseWriter, _ *http.Request, err error) { conclude(err) },
		}).ServeHTTP(w, r)
	}
}

func (f *filter) deny(w http.ResponseWriter, event network.Event, problem string, cure network.Rule) {
	event.Verdict = network.Denied
	record(f.log, event)
	refuse(w, http.StatusForbidden, fmt.Sprintf("%s; ask the operator to run `fr network allow %s`", problem, cure))
}

// refuse puts the message in the status line as well as in the body, because many programs show only one of them.
func refuse(w http.ResponseWriter, status int, message string) {
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = client.Close() }()
	message = "fr: " + message
	_, _ = fmt.Fprintf(client, "HTTP/1.1 %d %s\r\nContent-Type: text/plain\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%[2]s\n",
		status, message, len(message)+1)
	// To close with a request's body unread would reset the connection, and the client might never see the answer.
	closeWrite(client)
	_ = client.SetReadDeadline(time.Now().Add(time.Second))
	_, _ = io.Copy(io.Discard, buffered)
}

func tunnel(w http.ResponseWriter, server net.Conn) {
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		_ = server.Close()
		return
	}
	_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n") // join sees a failure of either side
	_, _ = io.CopyN(server, buffered, int64(buffered.Reader.Buffered()))
	join(client, server)
}

// buffers are larger than the default, which makes a download over plain HTTP take fewer system calls.
type buffers struct{}

const bufferSize = 256 << 10

var bufferPool = sync.Pool{New: func() any { return new([bufferSize]byte) }}

func (buffers) Get() []byte       { return bufferPool.Get().(*[bufferSize]byte)[:] }
func (buffers) Put(buffer []byte) { bufferPool.Put((*[bufferSize]byte)(buffer)) }
