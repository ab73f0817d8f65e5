package clusterbed

import (
	"errors"
	"io"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// relayToEcho starts a relay to a server that reads to the end, and then answers with the same twice.
func relayToEcho(t *testing.T) *Relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			heard, _ := io.ReadAll(conn)
			_, _ = conn.Write(append(heard, heard...))
			_ = conn.Close()
		}
	}()
	relay, err := StartRelay(listener.Addr().String())
	check(t, err)
	t.Cleanup(relay.Cut)
	return relay
}

func ask(relay *Relay, text string) (string, error) {
	conn, err := net.Dial("tcp", relay.Address())
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	if _, err = io.WriteString(conn, text); err != nil {
		return "", err
	}
	_ = conn.(*net.TCPConn).CloseWrite()
	answer, err := io.ReadAll(conn)
	return string(answer), err
}

func TestRelayCountsAndDelays(t *testing.T) {
	relay, text := relayToEcho(t), strings.Repeat("0123456789", 100_000)
	relay.Delay(30 * time.Millisecond)
	began := time.Now()
	answer, err := ask(relay, text)
	check(t, err)
	if took := time.Since(began); answer != text+text || took < 60*time.Millisecond {
		t.Errorf("got %d bytes after %v, want the text twice after two round trips", len(answer), took)
	}
	for _, want := range []Traffic{{Sent: 1_000_000, Received: 2_000_000, Connections: 1}, {}} {
		if got := relay.TakeTraffic(); got != want {
			t.Errorf("the traffic is %+v, want %+v", got, want)
		}
	}
}

func TestRelayCutsAndMends(t *testing.T) {
	relay := relayToEcho(t)
	relay.CutAfter(7)
	if _, err := ask(relay, "hello"); !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("an open connection got %v, want a reset", err)
	}
	if got, want := relay.TakeTraffic(), (Traffic{Sent: 5, Received: 2, Connections: 1}); got != want {
		t.Errorf("the traffic is %+v, want %+v", got, want)
	}
	if _, err := ask(relay, "hello"); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("a new connection got %v, want a refusal", err)
	}
	check(t, relay.Mend())
	if answer, err := ask(relay, "hello"); answer != "hellohello" {
		t.Errorf("the mended relay answered %q, %v", answer, err)
	}
}
