// Package ports leases host ports to workspaces. A lease is stored in its workspace's runtime folder, so it ends when
// the workspace is removed.
package ports

import (
	"cmp"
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

// Leases come from a range below the ephemeral ports, which systems use for outgoing connections.
const (
	firstPort = 20000
	portCount = 10000
)

// Lease is a host port that is forwarded to a container's port. In host mode the two numbers are equal.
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

// ForHost returns the single port of a workspace that has no container, and leases it if necessary.
func ForHost(ctx context.Context, home state.Home, runtime state.Runtime) (int, error) {
	leases, err := Held(runtime)
	if err != nil || len(leases) == 0 {
		if leases, err = Take(ctx, home, runtime, []devc.Port{{}}); err != nil {
			return 0, err
		}
	}
	return leases[0].Host, nil
}

// Take replaces a workspace's leases with one for each wanted port. A port that already had a lease keeps its host
// port, unless another process listens there. The workspace's own containers must therefore be stopped.
func Take(ctx context.Context, home state.Home, runtime state.Runtime, wanted []devc.Port) ([]Lease, error) {
	held, _ := Held(runtime) // damaged leases are replaced
	if len(wanted)+len(held) == 0 {
		return nil, nil
	}
	lock, err := state.LockFile(ctx, filepath.Join(home.Cache, "locks", "ports"), "another fr command to lease its ports")
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	taken, err := leasedPorts(home)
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
		host, err := pickPort(runtime, port, taken)
		if err != nil {
			return nil, err
		}
		taken[host] = true
		port.Number = cmp.Or(port.Number, host) // ForHost asks for port 0
		leases = append(leases, Lease{Port: port, Host: host})
	}
	return leases, state.WriteDocument(runtime.File("ports.json"), document{Leases: leases}, 0o600)
}

// leasedPorts returns the host ports that any workspace of the fr home has leased.
func leasedPorts(home state.Home) (map[int]bool, error) {
	runtimes, err := home.Runtimes()
	taken := map[int]bool{}
	for _, runtime := range runtimes {
		held, _ := Held(runtime) // if the leases are damaged, canBind still detects a port that is in use
		for _, lease := range held {
			taken[lease.Host] = true
		}
	}
	return taken, err
}

// pickPort returns a free host port. The search starts at a hash of the workspace's id, so that a branch tends to get
// the same port again, and fr homes on one machine seldom collide.
func pickPort(runtime state.Runtime, port devc.Port, taken map[int]bool) (int, error) {
	start := int(crc32.ChecksumIEEE([]byte(runtime.ID())) % portCount)
	for i := range portCount {
		if host := firstPort + (start+i)%portCount; !taken[host] && canBind(host, port.Protocol, false) {
			return host, nil
		}
	}
	return 0, fmt.Errorf("no port from %d to %d is free on %s", firstPort, firstPort+portCount-1, Address)
}

// stillFree reports whether a leased port can be used again. It ignores the closing connections of a container that
// just stopped, and gives Docker two seconds to release the port.
func stillFree(lease Lease) bool {
	deadline := time.Now().Add(2 * time.Second)
	for !canBind(lease.Host, lease.Protocol, lease.Protocol != "udp") {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(50 * time.Millisecond)
	}
	return true
}

// canBind reports whether the port can be bound, without listening on it. reuse sets SO_REUSEADDR. net.Listen always
// sets that option, and on macOS it hides a listener on all interfaces.
func canBind(port int, protocol string, reuse bool) bool {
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
