//go:build linux

package main

import (
	"bufio"
	"fmt"
	"log"
	"net"
	"strings"
)

// echoPort is that of the test hosts, and of the engine's host.
const echoPort = "7007"

// echoServers answer a line with their name, over TCP and UDP, on every address.
func echoServers(name, port string) []func() error {
	answer := func(packet []byte) []byte {
		log.Println(name, "udp", strings.TrimSpace(string(packet)))
		return []byte(name + "\n")
	}
	return []func() error{
		func() error { return echoTCP(name, port) },
		// One socket for both families would not hear IPv4's multicast.
		func() error { return serveUDP("udp4", ":"+port, answer) },
		func() error { return serveUDP("udp6", ":"+port, answer) },
	}
}

func echoTCP(name, port string) error {
	listener, err := net.Listen("tcp", ":"+port)
	if err != nil {
		return err
	}
	for {
		client, err := listener.Accept()
		if err != nil {
			return err
		}
		go func() {
			line, _ := bufio.NewReader(client).ReadString('\n')
			log.Println(name, "tcp", strings.TrimSpace(line))
			_, _ = fmt.Fprintln(client, name)
			_ = client.Close()
		}()
	}
}

func serveUDP(family, address string, answer func(packet []byte) []byte) error {
	socket, err := net.ListenPacket(family, address)
	if err != nil {
		return err
	}
	for packet := make([]byte, 1500); ; {
		size, client, err := socket.ReadFrom(packet)
		if err != nil {
			return err
		}
		_, _ = socket.WriteTo(answer(packet[:size]), client) // there may be no way back
	}
}
