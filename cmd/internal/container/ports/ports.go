// Package ports leases host ports to workspaces. A lease lies in its
// workspace's runtime folder, and so ends when the workspace does.
package ports

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"fr/devc"
	"fr/state"
)

// Address is where leased ports listen.
const Address = "127.0.0.1"

// The range lies below the ports that systems hand to outgoing connections.
const (
	lowest = 20000
	count  = 10000
)

// Lease is a host port that stands for a container's. In host mode the two are one.
type Lease struct {
	devc.Port
	Host int `json:"host"`
}

type document struct {
	Leases []Lease `json:"ports"`
}

// Held returns a workspace's leases.
func Held(runtime state.Runtime) ([]Lease, error) {
	held, err := state.ReadDocument[document](runtime.File("ports.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return []Lease{}, nil
	}
	return held.Leases, err
}

// ForHost returns the one port of a workspace that has no container.
func ForHost(ctx context.Context, home state.Home, runtime state.Runtime) (int, error) {
	leases, err := Held(runtime)
	if err != nil || len(leases) == 0 {
		if leases, err = Take(ctx, home, runtime, []devc.Port{{}}); err != nil {
			return 0, err
		}
	}
	return leases[0].Host, nil
}

// Take makes a workspace's leases those for wanted. A port that it had keeps its host
// port, unless someone else listens there; its own containers must have stopped.
func Take(ctx context.Context, home state.Home, runtime state.Runtime, wanted []devc.Port) ([]Lease, error) {
	held, _ := Held(runtime) // damaged leases are replaced
	if len(wanted)+len(held) == 0 {
		return nil, nil
	}
	lock, err := state.Acquire(ctx, filepath.Join(home.Cache, "locks", "ports"), nil)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	taken, err := leased(home)
	if err != nil {
		return nil, err
	}
	leases := []Lease{}
	for _, port := range wanted {
		same := func(lease Lease) bool { return lease.Port == port }
		if slices.ContainsFunc(leases, same) {
			continue
		}
		if i := slices.IndexFunc(held, same); i >= 0 && stillFree(held[i]) {
			leases = append(leases, held[i])
			continue
		}
		host, err := pick(runtime, port, taken)
		if err != nil {
			return nil, err
		}
		if taken[host] = true; port.Number == 0 {
			port.Number = host
		}
		leases = append(leases, Lease{Port: port, Host: host})
	}
	return leases, state.WriteDocument(runtime.File("ports.json"), document{Leases: leases}, 0o600)
}

func leased(home state.Home) (map[int]bool, error) {
	runtimes, err := home.Runtimes()
	taken := map[int]bool{}
	for _, runtime := range runtimes {
		held, _ := Held(runtime) // the probe still protects one that is in use
		for _, lease := range held {
			taken[lease.Host] = true
		}
	}
	return taken, err
}

// pick starts at a place of the workspace's own, so that a branch tends to get
// the same port again, and fr homes that share a machine seldom meet.
func pick(runtime state.Runtime, port devc.Port, taken map[int]bool) (int, error) {
	start := int(crc32.ChecksumIEEE([]byte(runtime.ID())) % count)
	for i := range count {
		if host := lowest + (start+i)%count; !taken[host] && free(host, port.Protocol, false) {
			return host, nil
		}
	}
	return 0, fmt.Errorf("no port from %d to %d is free on %s", lowest, lowest+count-1, Address)
}

// stillFree allows for the closing connections of a container that just stopped, and for Docker being slow to let go.
func stillFree(lease Lease) bool {
	for deadline := time.Now().Add(2 * time.Second); !free(lease.Host, lease.Protocol, lease.Protocol != "udp"); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// free binds the port without listening. Without reuse, which net.Listen always
// asks for, a listener on all interfaces counts on macOS too.
func free(port int, protocol string, reuse bool) bool {
	kind := syscall.SOCK_STREAM
	if protocol == "udp" {
		kind = syscall.SOCK_DGRAM
	}
	syscall.ForkLock.RLock() // no child may inherit the socket
	defer syscall.ForkLock.RUnlock()
	socket, err := syscall.Socket(syscall.AF_INET, kind, 0)
	if err != nil {
		return false
	}
	defer func() { _ = syscall.Close(socket) }()
	if reuse && syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1) != nil {
		return false
	}
	return syscall.Bind(socket, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}) == nil
}
