//go:build !linux

package proxy

import (
	"errors"

	"fr/cmd/internal/network"
)

// These tasks run in containers, and so only on Linux.

func seal(string) error         { return errors.ErrUnsupported }
func probe(network.Probe) error { return errors.ErrUnsupported }
