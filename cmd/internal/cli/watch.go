package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"fr/cmd/internal/ui"
)

// watchInterval is the shortest pause between two looks. After a slow look the pause is as long as the look took.
const watchInterval = 2 * time.Second

// watch calls show again and again, until fr is interrupted. On a terminal each result replaces the last, if redraw is set. Otherwise a
// result is printed whenever it differs from the last. Only the first call's failure ends the watch.
func (a *app) watch(redraw bool, show func(*app, io.Writer) error) error {
	redraw = redraw && isTerminal(a.Out) && os.Getenv("TERM") != "dumb"
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	var lastResult, lastMessages string
	for first := true; ; first = false {
		var result, messages bytes.Buffer
		look, started := *a, time.Now()
		look.log = ui.New(&messages, false)
		err := show(&look, &result)
		switch {
		case a.ctx.Err() != nil:
			return nil // an interruption is how a watch ends
		case err != nil && first:
			a.log.Verbatim(messages.String())
			return err
		case err != nil:
			look.printRefusal(explain(err))
		}
		if redraw {
			err = a.drawScreen(messages.String()+result.String(), first)
		} else {
			if messages.String() != lastMessages {
				a.log.Verbatim(messages.String())
			}
			err = nil
			if result.String() != lastResult {
				_, err = a.Out.Write(result.Bytes())
			}
		}
		if err != nil {
			return err
		}
		lastResult, lastMessages = result.String(), messages.String()
		select {
		case <-a.ctx.Done():
			return nil
		case <-resized:
		case <-time.After(max(watchInterval, time.Since(started))):
		}
	}
}

// drawScreen writes over the screen from its top, without the flicker of clearing it first. It leaves out the lines that don't fit.
func (a *app) drawScreen(text string, first bool) error {
	const home, clearLine, clearBelow = "\x1b[H", "\x1b[K", "\x1b[J"
	width := ui.Width(a.Out)
	lines := strings.Split(strings.TrimSuffix(ansi.Hardwrap(text, width, true), "\n"), "\n")
	_, height, _ := term.GetSize(int(a.Out.Fd()))
	if room := height - 2; room > 0 && len(lines) > room+1 {
		lines = append(lines[:room], fmt.Sprintf("… %s more", ui.Count(len(lines)-room, "line")))
	}
	var screen strings.Builder
	if first { // scroll what is on the screen away, so that it is not lost
		screen.WriteString(strings.Repeat("\n", max(height-1, 0)))
	}
	screen.WriteString(home)
	for _, line := range lines {
		screen.WriteString(clearLine + line + "\n")
	}
	_, err := io.WriteString(a.Out, screen.String()+clearBelow)
	return err
}
