package devc

import (
	"context"
	"io"
	"strings"
	"testing"

	"fr/runner"
)

func TestWordsOfALostLayerAloneRepeatNothing(t *testing.T) {
	const output = "first\nError: layer not known\nlast\n"
	failed := &runner.Failure{ExitCode: 125}
	for name, c := range map[string]struct {
		engine Engine
		result error
		runs   int
	}{
		"success":     {Podman, nil, 1},
		"interrupted": {Podman, &runner.Failure{ExitCode: -1, Cause: context.Canceled}, 1},
		"Docker":      {Docker, failed, 1},
		"control":     {Podman, failed, layerAttempts},
	} {
		var log strings.Builder
		runs := 0
		err := c.engine.repeatIfLayerLost(&log, func(log io.Writer) error {
			runs++
			_, _ = io.WriteString(log, output)
			return c.result
		})
		if (err == nil) != (c.result == nil) || runs != c.runs || !strings.HasSuffix(log.String(), output) {
			t.Errorf("%s: %d runs, want %d; error %v; log %q", name, runs, c.runs, err, log.String())
		}
	}
}
