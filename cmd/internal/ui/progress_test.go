package ui

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fr/integration/testrepo"
)

func TestASecretIsMaskedHoweverTheOutputIsSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SampledFrom([]string{"hunter2", "hunt", "\n", "\r\n", "\x00\xff"})
		text := strings.Join(rapid.SliceOf(words).Draw(t, "words"), "")
		var log, screen strings.Builder
		progress := New(&screen, false).Progress("work", EveryLine, []string{"hunter2"})
		progress.Copy = &log
		for rest := text; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "size")
			_, err := progress.Write([]byte(rest[:n]))
			testrepo.Must(t, err)
			rest = rest[n:]
		}
		progress.Finish(nil)
		if log.String() != strings.ReplaceAll(text, "hunter2", "********") {
			t.Fatalf("%q was logged as %q", text, &log)
		}
		if strings.Count(screen.String(), "********") != strings.Count(text, "hunter2") {
			t.Fatalf("%q was shown as %q", text, &screen)
		}
	})
}
