package clusterbed

import (
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// Relay passes TCP connections from a port on loopback to one server. It can delay, count and cut them.
type Relay struct {
	address, target string
	delay           atomic.Int64

	mu       sync.Mutex
	listener net.Listener // nil while cut
	open     map[*net.TCPConn]bool
	traffic  Traffic
	limited  bool
	left     int // bytes until the cut, if limited
}

// Traffic is what a relay has passed on. Sent is towards the server.
type Traffic struct{ Sent, Received, Connections int }

// A cut relay lets go of its port. So the ports are below those that the kernel hands out, and are used in turn.
const firstPort, ports = 10000, 10000

var (
	portOffset = rand.Int64N(ports)
	portsTried atomic.Int64
)

// StartRelay starts a relay to the server at HOST:PORT. Cut ends it.
func StartRelay(target string) (relay *Relay, err error) {
	for range 100 {
		port := firstPort + (portOffset+portsTried.Add(1))%ports
		relay = &Relay{address: "127.0.0.1:" + strconv.FormatInt(port, 10), target: target, open: map[*net.TCPConn]bool{}}
		if err = relay.Mend(); err == nil {
			return relay, nil
		}
	}
	return nil, err
}

// Address is the HOST:PORT for clients.
func (r *Relay) Address() string { return r.address }

// Delay adds that time to each round trip, a connection's first included.
func (r *Relay) Delay(roundTrip time.Duration) { r.delay.Store(int64(roundTrip)) }

// TakeTraffic returns what has passed since the last call.
func (r *Relay) TakeTraffic() (taken Traffic) {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken, r.traffic = r.traffic, Traffic{}
	return taken
}

// Cut drops the open connections, and refuses new ones until Mend.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.listener != nil {
		_ = r.listener.Close()
		r.listener = nil
	}
	for conn := range r.open {
		_ = conn.SetLinger(0) // a reset, which no peer takes for the end of the data
		_ = conn.Close()
	}
	clear(r.open)
}

// CutAfter cuts once that many more bytes have passed, in both directions together.
func (r *Relay) CutAfter(bytes int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.limited, r.left = true, bytes
}

// Mend undoes Cut and CutAfter.
func (r *Relay) Mend() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.limited = false
	if r.listener == nil {
		if r.listener, err = net.Listen("tcp", r.address); err == nil {
			go r.accept(r.listener)
		}
	}
	return err
}

func (r *Relay) accept(listener net.Listener) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go r.serve(listener, client.(*net.TCPConn))
	}
}

func (r *Relay) serve(listener net.Listener, client *net.TCPConn) {
	defer r.drop(client)
	time.Sleep(time.Duration(r.delay.Load()))
	dialed, err := net.Dial("tcp", r.target)
	if err != nil {
		return
	}
	server := dialed.(*net.TCPConn)
	defer r.drop(server)
	if !r.admit(listener, client, server) {
		return
	}
	var both sync.WaitGroup
	both.Go(func() { r.pass(client, server, &r.traffic.Sent) })
	both.Go(func() { r.pass(server, client, &r.traffic.Received) })
	both.Wait()
}

// admit records a connection, unless there was a cut since that listener accepted it.
func (r *Relay) admit(listener net.Listener, client, server *net.TCPConn) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.listener != listener {
		return false
	}
	r.open[client], r.open[server] = true, true
	r.traffic.Connections++
	return true
}

func (r *Relay) drop(conn *net.TCPConn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.open, conn)
	_ = conn.Close()
}

// packet is what one read returned, and when it may go on.
type packet struct {
	data []byte
	due  time.Time
}

// pass copies one direction. It reads on while earlier packets wait, so that their delays do not add up.
func (r *Relay) pass(from, to *net.TCPConn, count *int) {
	packets := make(chan packet, 256)
	go r.read(from, packets)
	for p := range packets {
		time.Sleep(time.Until(p.due))
		allowed, last := r.allow(to, len(p.data), count)
		if _, err := to.Write(p.data[:allowed]); err != nil {
			r.drop(from)
		}
		if last {
			r.Cut()
		}
	}
	_ = to.CloseWrite()
}

func (r *Relay) read(from io.Reader, packets chan<- packet) {
	defer close(packets)
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		packets <- packet{append([]byte(nil), buffer[:n]...), time.Now().Add(time.Duration(r.delay.Load()) / 2)}
	}
}

// allow counts as many of the bytes as may pass, and tells whether the cut follows them.
func (r *Relay) allow(to *net.TCPConn, bytes int, count *int) (allowed int, last bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.open[to] {
		return 0, false
	}
	if r.limited {
		bytes = min(bytes, r.left)
		r.left -= bytes
	}
	*count += bytes
	return bytes, r.limited && r.left == 0
}
