//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/sourcegraph/conc/iter"
)

// device is a container's interface on its only network.
const device = "eth0"

// reach repeats each try until it is answered, so a slow machine or a server that is still starting does not fail it.
func reach(tag string, targets []string) error {
	return each(targets, func(target string) (string, error) {
		for deadline, patience := time.Now().Add(time.Minute), time.Second; ; patience += time.Second / 10 {
			answer, err := try(tag, target, patience)
			if err == nil || time.Now().After(deadline) {
				return answer, err
			}
			time.Sleep(100 * time.Millisecond)
		}
	})
}

func miss(tag string, targets []string) error {
	return each(targets, func(target string) (string, error) {
		answer, err := try(tag, target, time.Second)
		if err == nil {
			return answer, errors.New("it answered")
		} else if errors.Is(err, errBadTarget) {
			return "", err
		}
		return err.Error(), nil
	})
}

// each tries all targets at once, and prints the outcomes in their order.
func each(targets []string, outcome func(target string) (string, error)) error {
	lines, err := iter.Mapper[string, string]{MaxGoroutines: len(targets)}.MapErr(targets, func(target *string) (string, error) {
		text, err := outcome(*target)
		if err != nil {
			err = fmt.Errorf("%s: %w", *target, err)
		}
		return *target + " " + text, err
	})
	fmt.Println(strings.Join(lines, "\n"))
	return err
}

var errBadTarget = errors.New("this can't be tried")

// try sends the tag to one target, and returns the answer. A proxy's refusal is an answer too: its status code.
//
//	http://…, https://…  a page, through the proxy that the variables name
//	tunnel:HOST          the echo, through that proxy
//	tcp:HOST, udp:HOST   the echo, directly. HOST may have a port, and `gateway` is the first address of the container's subnet.
//	bound:HOST           like udp, from a socket that is bound to the interface, which needs no route
//	dns:[SERVER]         the address of TAG.test
func try(tag, target string, patience time.Duration) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	kind, host, _ := strings.Cut(target, ":")
	if host == "gateway" {
		var err error
		if host, err = gateway(); err != nil {
			return "", errors.Join(errBadTarget, err)
		}
	}
	address := host
	if _, _, err := net.SplitHostPort(host); err != nil {
		address = net.JoinHostPort(host, echoPort)
	}
	switch kind {
	case "http", "https":
		return fetch(target + "?" + tag)
	case "tunnel":
		return tunnel(tag, address)
	case "tcp":
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return "", err
		}
		_ = connection.SetDeadline(time.Now().Add(patience))
		return converse(connection, tag+" "+target)
	case "udp", "bound":
		return sendDatagram(ctx, tag+" "+target, address, kind == "bound")
	case "dns":
		return lookUp(ctx, tag+".test.", host)
	}
	return "", errBadTarget
}

func gateway() (string, error) {
	own, err := net.InterfaceByName(device)
	if err != nil {
		return "", err
	}
	addresses, err := own.Addrs()
	for _, address := range addresses {
		if subnet, _ := netip.ParsePrefix(address.String()); subnet.Addr().Is4() {
			return subnet.Masked().Addr().Next().String(), nil
		}
	}
	return "", errors.Join(errors.New(device+" has no address"), err)
}

// fetch has a long limit of its own, since a request that is repeated would count twice in the proxy's log.
func fetch(page string) (string, error) {
	var refused int
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment}
	transport.OnProxyConnectResponse = func(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
		if response.StatusCode != http.StatusOK {
			refused = response.StatusCode
		}
		return nil
	}
	response, err := (&http.Client{Transport: transport, Timeout: time.Minute}).Get(page)
	if refused != 0 {
		return fmt.Sprint(refused), nil
	} else if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Sprint(response.StatusCode), nil
	}
	body, err := io.ReadAll(response.Body)
	return strings.TrimSpace(string(body)), err
}

func tunnel(tag, address string) (string, error) {
	proxy, err := url.Parse(os.Getenv("HTTPS_PROXY"))
	if err != nil || proxy.Host == "" {
		return "", errBadTarget
	}
	connection, err := net.Dial("tcp", proxy.Host)
	if err != nil {
		return "", err
	}
	_ = connection.SetDeadline(time.Now().Add(time.Minute))
	_, _ = fmt.Fprintf(connection, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", address) // the read fails too
	response, err := http.ReadResponse(bufio.NewReader(connection), &http.Request{Method: http.MethodConnect})
	if err != nil {
		return "", err
	} else if response.StatusCode != http.StatusOK {
		return fmt.Sprint(response.StatusCode), nil
	}
	return converse(connection, tag)
}

func converse(connection net.Conn, line string) (string, error) {
	defer func() { _ = connection.Close() }()
	_, _ = fmt.Fprintln(connection, line) // the read fails too
	answer, err := bufio.NewReader(connection).ReadString('\n')
	return strings.TrimSpace(answer), err
}

// sendDatagram takes an answer from any address, as that to a broadcast comes from another.
func sendDatagram(ctx context.Context, line, address string, bound bool) (string, error) {
	to, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return "", err
	}
	family := "udp6"
	if to.IP.To4() != nil {
		family = "udp4"
	}
	var config net.ListenConfig
	if bound {
		config.Control = func(_, _ string, raw syscall.RawConn) (err error) {
			failed := raw.Control(func(socket uintptr) { err = syscall.BindToDevice(int(socket), device) })
			return errors.Join(failed, err)
		}
	}
	socket, err := config.ListenPacket(ctx, family, "")
	if err != nil {
		return "", errors.Join(errBadTarget, err)
	}
	defer func() { _ = socket.Close() }()
	if _, err := socket.WriteTo([]byte(line), to); err != nil {
		return "", err
	}
	deadline, _ := ctx.Deadline()
	_ = socket.SetDeadline(deadline)
	answer := make([]byte, 100)
	size, _, err := socket.ReadFrom(answer)
	return strings.TrimSpace(string(answer[:size])), err
}

func lookUp(ctx context.Context, name, server string) (string, error) {
	var resolver net.Resolver
	if server != "" {
		resolver.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, net.JoinHostPort(server, "53"))
		}
	}
	addresses, err := resolver.LookupHost(ctx, name)
	return strings.Join(addresses, " "), err
}

// download stays running, so that the time of a download can be taken without that of starting a command in a container.
func download(path string) error {
	save := func(page string) (int64, error) {
		client := http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}}
		response, err := client.Get(page)
		if err != nil {
			return 0, err
		}
		defer func() { _ = response.Body.Close() }()
		file, err := os.Create(path)
		if err != nil {
			return 0, err
		}
		size, err := io.Copy(file, response.Body)
		return size, errors.Join(err, file.Close())
	}
	pages := bufio.NewScanner(os.Stdin)
	for pages.Scan() {
		size, err := save(pages.Text())
		if err != nil {
			return err
		}
		fmt.Println(size)
	}
	return pages.Err()
}
