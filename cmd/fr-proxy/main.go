// Command fr-proxy is the proxy of a closed network. fr carries it, and is the only one to start it.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"fr/cmd/internal/network/proxy"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	err := proxy.Run(ctx, os.Args[1:], os.Stdin, os.Stdout)
	stop()
	if err != nil {
		_, _ = fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
