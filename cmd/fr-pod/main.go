// Command fr-pod is fr's helper in a pod. fr carries it, and is the only one to start it. Its arguments are fields of helper.Helper.
package main

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"fr/cmd/internal/pod/helper"
	"fr/cmd/internal/pod/link"
)

// streams leads to fr.
type streams struct {
	io.Reader
	io.WriteCloser
}

func main() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // its commands need it after fr has gone, and would inherit an ignored signal
	var args [3]string
	copy(args[:], os.Args[1:])
	h := helper.Helper{User: args[0], Volume: args[1], Instance: args[2], Count: link.CountFile}
	if err := h.Serve(streams{os.Stdin, os.Stdout}); err != nil {
		_, _ = fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
