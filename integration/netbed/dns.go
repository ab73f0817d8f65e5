//go:build linux

package main

import (
	"encoding/binary"
	"log"
	"net/netip"
	"slices"
	"strings"
)

// zones gives the address of each name that ends in ZONE.test. Any other name under .test has publicAddress.
// testbed/hosts.sh assigns them.
var zones = map[string]string{
	"v6":        "2001:db8::7",
	"loopback":  "127.0.0.1",
	"linklocal": "169.254.7.7",
	"private":   "10.77.0.7",
	"shared":    "100.64.7.7",
	"private6":  "fd77::7",
}

const publicAddress = "203.0.113.7"

func dnsServer(address string) func() error {
	return func() error { return serveUDP("udp4", address+":53", answerQuery) }
}

// answerQuery answers the first question of a DNS message.
func answerQuery(query []byte) []byte {
	const headerSize, typeA, typeAAAA, noSuchName = 12, 1, 28, 3
	var labels []string
	end := headerSize
	for end < len(query) && query[end] != 0 {
		next := min(end+1+int(query[end]), len(query))
		labels, end = append(labels, strings.ToLower(string(query[end+1:next]))), next
	}
	if end += 5; end > len(query) { // the name's last byte, the type and the class
		return nil
	}
	log.Println("dns", strings.Join(labels, "."))
	reply := slices.Concat(query[:2], []byte{0x85, 0x80, 0, 1, 0, 0, 0, 0, 0, 0}, query[headerSize:end])
	if len(labels) < 2 || labels[len(labels)-1] != "test" {
		reply[3] |= noSuchName
		return reply
	}
	address := netip.MustParseAddr(publicAddress)
	if own, ok := zones[labels[len(labels)-2]]; ok {
		address = netip.MustParseAddr(own)
	}
	if kind := binary.BigEndian.Uint16(query[end-4:]); (kind == typeA && address.Is4()) || (kind == typeAAAA && address.Is6()) {
		reply[7] = 1 // one answer: the question's name, type and class, no time to live, and the address
		reply = slices.Concat(reply, []byte{0xc0, headerSize}, query[end-4:end],
			[]byte{0, 0, 0, 0, 0, byte(address.BitLen() / 8)}, address.AsSlice())
	}
	return reply
}
