package ports

import (
	"fmt"
	"net"
	"os"
	"testing"

	"fr/devc"
	"fr/state"
)

func TestALeaseMovesOnlyWhenSomeoneElseListens(t *testing.T) {
	home := state.Home{Cache: t.TempDir()}
	runtime := home.Runtime(state.Record{Worktree: t.TempDir()})
	take := func() int {
		leases, err := Take(t.Context(), home, runtime, []devc.Port{{Number: 80}})
		must(t, err)
		return leases[0].Host
	}
	must(t, os.MkdirAll(string(runtime), 0o700))
	first := take()
	address := fmt.Sprint(Address, ":", first)

	// The side that closes first leaves a connection in TIME_WAIT.
	listener, err := net.Listen("tcp", address)
	must(t, err)
	client, err := net.Dial("tcp", address)
	must(t, err)
	served, err := listener.Accept()
	must(t, err)
	must(t, served.Close(), client.Close(), listener.Close())
	if again := take(); again != first {
		t.Fatalf("the lease moved from %d to %d, though nobody listens", first, again)
	}

	listener, err = net.Listen("tcp", address)
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	if take() == first {
		t.Errorf("the lease stayed on %d, which is taken", first)
	}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}
