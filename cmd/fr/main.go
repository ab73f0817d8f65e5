// Command fr gives coding agents, and the people who run them, isolated workspaces.
package main

import (
	"os"

	"fr/cmd/internal/cli"
)

func main() {
	ctx, stop := cli.Interruptible(os.Args[1:])
	code := cli.Run(ctx, os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
	stop()
	os.Exit(code)
}
