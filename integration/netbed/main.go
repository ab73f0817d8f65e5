//go:build linux

// Command netbed is both ends of the tests of a closed network: the hosts that stand in for the internet, and a client that tries to
// reach them from a container. It is built without cgo, so that it runs in any image.
//
//	netbed hosts CA-FILE [IP]   serve the web, the echo, and DNS at that address, and write the certificate that clients must trust
//	netbed echo NAME PORT       serve only the echo
//	netbed machine              serve what an engine's host does: the echo, and DNS on loopback
//	netbed reach TAG TARGET...  print who answers each target, and exit 1 if one is silent
//	netbed miss TAG TARGET...   exit 1 if any target answers
//	netbed download FILE        for each URL on stdin, save the answer in the file and print its size
//
// Servers print all that they hear. A client sends its tag with everything, so their output also shows what arrived without an answer.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
)

func main() {
	log.SetFlags(0)
	log.SetOutput(os.Stdout)
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "netbed:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	is := func(task string, least int) bool { return len(args) > least && args[0] == task }
	switch {
	case is("hosts", 1):
		return serveHosts(args[1], args[2:])
	case is("echo", 2):
		return firstToEnd(echoServers(args[1], args[2])...)
	case is("machine", 0):
		return firstToEnd(append(echoServers("machine", echoPort), dnsServer("127.0.0.1"))...)
	case is("reach", 2):
		return reach(args[1], args[2:])
	case is("miss", 2):
		return miss(args[1], args[2:])
	case is("download", 1):
		return download(args[1])
	}
	return errors.New("unknown task, or too few arguments")
}

func firstToEnd(servers ...func() error) error {
	ended := make(chan error)
	for _, serve := range servers {
		go func() { ended <- serve() }()
	}
	return <-ended
}
