package proxy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"fr/cmd/internal/network"
)

// seal turns on the reverse path filter of a bridge. Linux answers for each of its addresses on every interface, even on one that has
// none, so a container could still send datagrams to the host's services. With the filter, such an interface accepts nothing.
// It is set through netlink, since a container's /proc/sys is read-only.
func seal(bridge string) error {
	device, err := net.InterfaceByName(bridge)
	if err != nil {
		return fmt.Errorf("find the bridge %s: %w", bridge, err)
	}
	const reversePathFilter, strict = 8, 1 // IPV4_DEVCONF_RP_FILTER
	order := binary.NativeEndian
	body := order.AppendUint32(nil, strict)
	for _, kind := range []uint16{reversePathFilter, unix.IFLA_INET_CONF, unix.AF_INET, unix.IFLA_AF_SPEC} { // from the inside out
		body = append(order.AppendUint16(order.AppendUint16(nil, uint16(unix.SizeofRtAttr+len(body))), kind), body...)
	}
	size := unix.SizeofNlMsghdr + unix.SizeofIfInfomsg + len(body)
	request, _ := binary.Append(nil, order, struct { // its size is fixed, so it encodes
		unix.NlMsghdr
		unix.IfInfomsg
	}{
		unix.NlMsghdr{Len: uint32(size), Type: unix.RTM_SETLINK, Flags: unix.NLM_F_REQUEST | unix.NLM_F_ACK},
		unix.IfInfomsg{Index: int32(device.Index)},
	})
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	reply := make([]byte, os.Getpagesize())
	if _, err = unix.Write(socket, append(request, body...)); err == nil {
		_, err = unix.Read(socket, reply)
	}
	if code := -int32(order.Uint32(reply[unix.SizeofNlMsghdr:])); err == nil && code != 0 {
		err = syscall.Errno(code)
	}
	if err != nil {
		return fmt.Errorf("set the reverse path filter of %s: %w", bridge, err)
	}
	return nil
}

// probe runs in the proxy's container. It sends only to the closed network.
func probe(p network.Probe) error {
	device, own, err := deviceIn(p.Subnet)
	if err != nil {
		return err
	}
	if _, _, err := readList(path.Join(network.ListFolder, network.ListFile)); err != nil {
		return fmt.Errorf("the proxy can't read its list of hosts: %w", err)
	}
	if err := awaitProxy(own); err != nil {
		return fmt.Errorf("the proxy does not answer: %w", err)
	}
	for _, address := range p.Host {
		if err := sendOn(device, address); err != nil {
			return fmt.Errorf("look for %s on the closed network: %w", address, err)
		}
	}
	time.Sleep(20 * time.Millisecond) // a bridge answers at once
	neighbours, err := os.ReadFile("/proc/net/arp")
	for line := range strings.Lines(string(neighbours)) {
		fields := strings.Fields(line) // the address, its type, its flags, the hardware address, a mask and the device
		address, _ := netip.ParseAddr(fields[0])
		if slices.Contains(p.Host, address) && fields[2] != "0x0" && fields[5] == device {
			return fmt.Errorf("the engine's host answers on the closed network, at %s", address)
		}
	}
	return err
}

// deviceIn returns this container's interface in a subnet, and its address there.
func deviceIn(subnet netip.Prefix) (string, netip.Addr, error) {
	devices, err := net.Interfaces()
	for _, device := range devices {
		assigned, _ := device.Addrs() // one whose addresses are unknown is not chosen
		for _, entry := range assigned {
			if prefix, _ := netip.ParsePrefix(entry.String()); !subnet.Contains(prefix.Addr()) {
				continue
			} else if len(assigned) == 1 {
				return device.Name, prefix.Addr(), nil
			}
			return "", netip.Addr{}, fmt.Errorf("the closed network has further addresses, which the host may share: %v", assigned)
		}
	}
	return "", netip.Addr{}, errors.Join(errors.New("the proxy is not on the closed network"), err)
}

func awaitProxy(own netip.Addr) error {
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		connection, err := net.DialTimeout("tcp", netip.AddrPortFrom(own, network.ProxyPort).String(), time.Second)
		if err == nil {
			return connection.Close()
		} else if time.Now().After(deadline) {
			return err
		}
	}
}

// sendOn sends an empty datagram from one interface, whatever the routes say. The kernel first asks who there has the address.
func sendOn(device string, to netip.Addr) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	index, err := net.InterfaceByName(device)
	if err != nil {
		return err
	}
	const discardPort = 9
	onDevice := unix.PktInfo4(&unix.Inet4Pktinfo{Ifindex: int32(index.Index)})
	return unix.Sendmsg(socket, nil, onDevice, &unix.SockaddrInet4{Addr: to.As4(), Port: discardPort}, 0)
}
