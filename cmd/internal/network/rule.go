// Package network says which hosts a closed network lets out, and defines what fr and its proxy tell each other.
package network

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Rule is one entry of an allow list.
type Rule struct {
	// Host is a name in lower case, *. and a domain, or an address.
	Host string
	// Port is 0 for the usual ports of HTTP and HTTPS.
	Port uint16
}

// ParseRule reads HOST, *.DOMAIN or an address, with or without :PORT.
func ParseRule(text string) (Rule, error) {
	text = strings.TrimSpace(text)
	rule := Rule{Host: strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")}
	if strings.Contains(text, "/") {
		return rule, fmt.Errorf("%q is not a host; leave out the scheme and the path, as in example.com or example.com:8443", text)
	}
	if host, port, err := net.SplitHostPort(text); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return rule, fmt.Errorf("the port of %q is not a number from 1 to 65535", text)
		}
		rule = Rule{Host: host, Port: uint16(number)}
	}
	domain, isWildcard := strings.CutPrefix(rule.Host, "*.")
	host, err := CleanHost(domain)
	if _, notAddress := netip.ParseAddr(host); err != nil || (isWildcard && notAddress == nil) {
		return rule, fmt.Errorf(`%q is not a host; write it as example.com, "*.example.com" or example.com:8443`, text)
	}
	if rule.Host = host; isWildcard {
		rule.Host = "*." + host
	}
	return rule, nil
}

var errNotAHost = errors.New("not a host name or an address")

// CleanHost returns the one spelling of a name or an address that rules use.
func CleanHost(host string) (string, error) {
	if address, err := netip.ParseAddr(host); err == nil && address.Zone() == "" {
		return address.Unmap().String(), nil
	}
	const longestName = 253
	host = strings.TrimSuffix(host, ".")
	isForeign := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	}
	labels := strings.Split(host, ".")
	isBad := func(label string) bool {
		return label == "" || label[0] == '-' || strings.ContainsFunc(label, isForeign)
	}
	// A name that ends in a number is another way to write an address, such as 127.1.
	if len(host) > longestName || slices.ContainsFunc(labels, isBad) || strings.Trim(labels[len(labels)-1], "0123456789") == "" {
		return "", errNotAHost
	}
	return strings.ToLower(host), nil
}

// RuleFor returns the rule that one would write to allow a destination.
func RuleFor(host string, port uint16) Rule {
	if isWebPort(port) {
		port = 0
	}
	return Rule{Host: host, Port: port}
}

func isWebPort(port uint16) bool { return port == 80 || port == 443 }

// IsLoopback reports whether the rule names the machine that reads it.
func (r Rule) IsLoopback() bool {
	address, _ := netip.ParseAddr(r.Host)
	return r.Host == "localhost" || address.IsLoopback()
}

func (r Rule) String() string {
	if r.Port == 0 {
		return r.Host
	}
	return net.JoinHostPort(r.Host, strconv.Itoa(int(r.Port)))
}

// MarshalText writes the rule as a user would.
func (r Rule) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText is ParseRule.
func (r *Rule) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRule(string(text))
	return err
}

// covers reports whether the rule allows all that another does.
func (r Rule) covers(other Rule) bool {
	suffix, isWildcard := strings.CutPrefix(r.Host, "*")
	_, notAddress := netip.ParseAddr(other.Host)
	return (r.Host == other.Host || (isWildcard && notAddress != nil && strings.HasSuffix(other.Host, suffix))) &&
		(r.Port == other.Port || (r.Port == 0 && isWebPort(other.Port)))
}

// List is the hosts that a closed network lets out.
type List []Rule

// Covers reports whether the list allows all that a rule does. A rule with one host and one port is a destination.
func (l List) Covers(rule Rule) bool {
	return slices.ContainsFunc(l, func(own Rule) bool { return own.covers(rule) })
}

// AllowsAddress reports whether a listed name may lead to an address. A private one must be listed itself, alone or with that port.
func (l List) AllowsAddress(to netip.AddrPort) bool {
	address := to.Addr().Unmap()
	return !isPrivate(address) || slices.Contains(l, Rule{Host: address.String()}) || l.Covers(Rule{address.String(), to.Port()})
}

// isPrivate reports whether an address may belong to this machine, or to a network that only it can reach.
func isPrivate(address netip.Addr) bool {
	within := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) }
	if within("64:ff9b::/96") { // NAT64 leads to the IPv4 address at its end
		return isPrivate(netip.AddrFrom4([4]byte(address.AsSlice()[12:])))
	}
	return !address.IsGlobalUnicast() || address.IsPrivate() ||
		slices.ContainsFunc([]string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "240.0.0.0/4", "64:ff9b:1::/48", "fec0::/10"}, within)
}

// Strings returns the rules as text, sorted and without repeats.
func (l List) Strings() (texts []string) {
	for _, rule := range l {
		texts = append(texts, rule.String())
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}
