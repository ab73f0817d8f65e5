package proxy

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"fr/cmd/internal/network"
)

// listenFor opens a published port, and returns the function that serves it.
func listenFor(forward network.Forward, subnet netip.Prefix) (func() error, error) {
	if forward.UDP {
		socket, err := net.ListenUDP("udp4", &net.UDPAddr{Port: forward.Port})
		return func() error { return forwardUDP(socket, subnet, forward.To) }, err
	}
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{Port: forward.Port})
	return func() error { return forwardTCP(listener, subnet, forward.To) }, err
}

func forwardTCP(listener net.Listener, subnet netip.Prefix, to string) error {
	for {
		client, err := listener.Accept()
		if errors.Is(err, syscall.EMFILE) {
			time.Sleep(100 * time.Millisecond)
			continue
		} else if err != nil {
			return err
		}
		go func() {
			if server, err := dialInside(context.Background(), subnet, "tcp", to); err != nil {
				_ = client.Close()
			} else {
				join(client, server)
			}
		}()
	}
}

// join copies both ways until both have ended, or one fails. Between TCP sockets, the kernel does the copying.
func join(a, b net.Conn) {
	closeBoth := func() { _, _ = a.Close(), b.Close() }
	pass := func(to, from net.Conn) {
		if _, err := io.Copy(to, from); err != nil {
			closeBoth()
		}
		closeWrite(to)
	}
	var back sync.WaitGroup
	back.Go(func() { pass(a, b) })
	pass(b, a)
	back.Wait()
	closeBoth()
}

func closeWrite(connection net.Conn) {
	if tcp, ok := connection.(*net.TCPConn); ok {
		_ = tcp.CloseWrite()
	}
}

// forwardUDP gives each client a socket of its own, so that the answers find their way back.
func forwardUDP(socket *net.UDPConn, subnet netip.Prefix, to string) error {
	const largest, idle = 1 << 16, 2 * time.Minute
	var servers sync.Map
	answer := func(client netip.AddrPort, server net.Conn) {
		defer func() { servers.Delete(client); _ = server.Close() }()
		for packet := make([]byte, largest); ; {
			size, err := server.Read(packet)
			if err != nil {
				return
			}
			_, _ = socket.WriteToUDPAddrPort(packet[:size], client)
		}
	}
	for packet := make([]byte, largest); ; {
		size, client, err := socket.ReadFromUDPAddrPort(packet)
		if err != nil {
			return err
		}
		known, _ := servers.Load(client)
		server, ok := known.(net.Conn)
		if !ok {
			if server, err = dialInside(context.Background(), subnet, "udp", to); err != nil {
				continue
			}
			servers.Store(client, server)
			go answer(client, server)
		}
		_ = server.SetReadDeadline(time.Now().Add(idle))
		_, _ = server.Write(packet[:size])
	}
}
