package devc

import (
	"errors"
	"fmt"
	"io"

	"fr/runner"
)

// Podman's processes share one store, and one of them can remove a layer that another is about to use: any command may take a layer that
// is being unpacked for the remains of a crash, and `rmi` may take one that a build has just found in the cache. The loser fails, and so
// does a remover whose folder is still being written to. Each succeeds when it runs again.

// lostLayer matches the errors of both.
var lostLayer = lazyRegexp(`adding layer with blob .*no such file or directory|layer not known|error removing stale temp dir`)

// layerAttempts bounds the runs of one step, since a damaged store gives the same errors.
const layerAttempts = 3

// repeatIfLayerLost runs a step, and runs it again if Podman lost a layer. It reads that from the step's log or its error.
func (e Engine) repeatIfLayerLost(log io.Writer, step func(log io.Writer) error) error {
	return e.repeatIfSafe(log, func() bool { return true }, step)
}

// repeatIfSafe is repeatIfLayerLost for a step that can get too far to run again. It asks isSafe after each loss.
func (e Engine) repeatIfSafe(log io.Writer, isSafe func() bool, step func(log io.Writer) error) error {
	if !e.IsPodman() {
		return step(log)
	}
	for range layerAttempts - 1 {
		watched := &layerWatch{log: log}
		err := step(watched)
		watched.lines.flush(watched.read)
		failure, failed := errors.AsType[*runner.Failure](err)
		repeats := failed && failure.Cause == nil && (len(watched.held) > 0 || lostLayer().MatchString(err.Error())) && isSafe()
		if !repeats || isVerbose(log) {
			_, _ = log.Write(watched.held)
		}
		if !repeats {
			return err
		}
		_, _ = fmt.Fprintln(log, "Podman lost a layer to another of its commands; trying again")
	}
	return step(log)
}

// layerWatch passes a log on until it reports a lost layer, and holds back the rest, which a further run makes moot.
type layerWatch struct {
	log   io.Writer
	lines lineBuffer
	held  []byte
}

func (w *layerWatch) Write(data []byte) (int, error) {
	w.lines.add(data, longestLine, w.read)
	return len(data), nil
}

func (w *layerWatch) read(line string) {
	if len(w.held) > 0 || lostLayer().MatchString(line) {
		w.held = fmt.Appendln(w.held, line)
	} else {
		_, _ = fmt.Fprintln(w.log, line)
	}
}

func (w *layerWatch) Verbose() bool { return isVerbose(w.log) }
