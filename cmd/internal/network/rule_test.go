package network

import (
	"net/netip"
	"testing"
)

func listOf(t *testing.T, texts ...string) (list List) {
	t.Helper()
	for _, text := range texts {
		rule, err := ParseRule(text)
		if err != nil {
			t.Fatal(err)
		}
		list = append(list, rule)
	}
	return list
}

func TestEachRuleHasOneSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"Example.COM.": "example.com", "*.Example.com:8443": "*.example.com:8443", "db_1:22": "db_1:22", "10.0.0.5": "10.0.0.5",
		"[2001:DB8::1]:443": "[2001:db8::1]:443", "[2001:db8::1]": "2001:db8::1", "2001:db8:0::1": "2001:db8::1",
		"::ffff:10.0.0.5": "10.0.0.5",
	} {
		if got := listOf(t, text)[0].String(); got != want {
			t.Errorf("%q is read as %q, want %q", text, got, want)
		}
	}
}

func TestWhatIsNoHostIsRefused(t *testing.T) {
	for _, text := range []string{
		"", "*", "*.", ".example.com", "a.*.com", "*example.com", "https://example.com", "example.com/path", "10.0.0.0/8", "a b", "a,b",
		"a:0",
		"a:65536", "a:http", "a:", "user@example.com", "127.1", "2130706433", "*.10.0.0.5", "fe80::1%eth0", "b\u00fccher.example",
		"\u212a.test", "-a",
	} {
		if rule, err := ParseRule(text); err == nil {
			t.Errorf("%q is read as %v", text, rule)
		}
	}
}

func TestCovers(t *testing.T) {
	list := listOf(t, "example.com", "*.example.org", "git.example.net:22", "203.0.113.7")
	for text, want := range map[string]bool{
		"example.com": true, "example.com:80": true, "example.com:443": true, "example.com:22": false, "www.example.com:443": false,
		"*.example.com": false, "a.example.org:443": true, "a.b.example.org": true, "*.a.example.org": true, "example.org:443": false,
		"badexample.org:443": false, "example.org.bad.test": false, "git.example.net:22": true, "git.example.net": false,
		"203.0.113.7:443": true, "203.0.113.7:25": false,
	} {
		if got := list.Covers(listOf(t, text)[0]); got != want {
			t.Errorf("Covers(%s) = %v", text, got)
		}
	}
}

func TestAPrivateAddressMustBeListedItself(t *testing.T) {
	list := listOf(t, "example.com", "10.0.0.5", "10.0.0.6:4873")
	for address, want := range map[string]bool{
		"203.0.113.7:443": true, "[2001:db8::1]:443": true, "10.0.0.5:4873": true, "10.0.0.6:4873": true, "10.0.0.6:443": false,
		"10.0.0.7:443": false, "127.0.0.1:80": false, "0.0.0.0:80": false, "0.250.250.254:80": false, "169.254.7.7:80": false,
		"172.17.0.1:80": false, "192.168.65.254:80": false, "100.64.0.1:80": false, "224.0.0.251:80": false, "[::1]:80": false,
		"[::]:80": false, "[fe80::1]:80": false, "[fd00::1]:80": false, "[::ffff:10.0.0.7]:80": false, "[64:ff9b::a00:7]:80": false,
		"[64:ff9b::cb00:7107]:80": true,
	} {
		if got := list.AllowsAddress(netip.MustParseAddrPort(address)); got != want {
			t.Errorf("AllowsAddress(%s) = %v", address, got)
		}
	}
}
