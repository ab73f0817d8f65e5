package ui

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/log"
	"github.com/charmbracelet/x/ansi"
	"github.com/sourcegraph/conc"
)

const (
	redrawEvery = 100 * time.Millisecond
	// maxHeldBack bounds the log that is kept to be shown on failure.
	maxHeldBack = 8 << 20
	// maxLine is where output that never ends its line is broken.
	maxLine = 1 << 20
	// maxLineWidth cuts short the echo of a docker command, which runs to pages.
	maxLineWidth = 200
)

// Verbosity is how much of a tool's log reaches a pipe while all goes well.
type Verbosity int

// Every line as it comes, or none.
const (
	Lines Verbosity = iota
	Quiet
)

// Progress shows a tool's log as it works: on a terminal as one moving line,
// in a pipe as plain lines. Whatever it held back is shown if the work fails.
type Progress struct {
	// Copy, if it is set before the first write, gets the whole log with the secrets masked.
	Copy io.Writer

	reporter *Reporter
	mask     *strings.Replacer
	streams  bool
	verbose  bool
	done     chan struct{}
	spinner  conc.WaitGroup

	mu       sync.Mutex
	partial  []byte
	heldBack []byte
	dropped  bool
	latest   string
}

// Progress announces long work. Write its log to the result, then call Finish.
// Each of hidden is masked wherever it occurs within a line.
func (r *Reporter) Progress(title string, volume Verbosity, hidden []string) *Progress {
	r.Noticef("%s", title)
	var masks []string
	for _, text := range hidden {
		masks = append(masks, text, "********")
	}
	p := &Progress{
		reporter: r,
		mask:     strings.NewReplacer(masks...),
		streams:  r.logger.GetLevel() == log.DebugLevel || (volume == Lines && r.out.width == 0),
		verbose:  r.logger.GetLevel() == log.DebugLevel,
		done:     make(chan struct{}),
	}
	if !p.streams && r.out.width > 0 {
		p.spinner.Go(p.spin)
	}
	return p
}

// Write holds a line back until its end, because a write may stop in the middle of a secret.
func (p *Progress) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.partial = append(p.partial, data...)
	end := bytes.LastIndexByte(p.partial, '\n') + 1
	if len(p.partial)-end >= maxLine {
		end = len(p.partial)
	}
	return len(data), p.emit(end)
}

// Flush passes on a last line that has no end.
func (p *Progress) Flush() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.emit(len(p.partial))
}

// emit masks and passes on the first n bytes of what was written.
func (p *Progress) emit(n int) error {
	text := p.mask.Replace(string(p.partial[:n]))
	p.partial = p.partial[n:]
	for line := range strings.Lines(text) {
		p.show(line)
	}
	if p.Copy == nil {
		return nil
	}
	_, err := io.WriteString(p.Copy, text)
	return err
}

func (p *Progress) show(line string) {
	// A secret with a colour code in its middle can be masked only once the code is gone.
	line = strings.TrimRight(p.mask.Replace(ansi.Strip(line)), "\r\n")
	if p.streams {
		shown := line
		if !p.verbose {
			shown = ansi.Truncate(line, maxLineWidth, "…")
		}
		if p.reporter.Verbatim(shown + "\n"); shown == line {
			return
		}
	}
	p.heldBack = append(append(p.heldBack, line...), '\n')
	if len(p.heldBack) > maxHeldBack {
		_, p.heldBack, _ = bytes.Cut(p.heldBack[maxHeldBack/2:], []byte("\n"))
		p.dropped = true
	}
	// A progress bar rewrites its line; the last state is the one to show.
	if shown := strings.TrimSpace(line[strings.LastIndexByte(line, '\r')+1:]); shown != "" {
		p.latest = shown
	}
}

// Finish ends the display. err is the outcome of the work.
func (p *Progress) Finish(err error) {
	close(p.done)
	p.spinner.Wait()
	_ = p.Flush() // only Copy can fail, and a caller that sets it flushes first
	if err == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.dropped {
		p.reporter.Noticef("the log is long, and this is its end; --verbose shows all of it")
	}
	if p.streams && len(p.heldBack) > 0 {
		p.reporter.Noticef("the lines that were cut short, in full:")
	}
	p.reporter.Verbatim(string(p.heldBack))
}

func (p *Progress) spin() {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	started := time.Now()
	ticker := time.NewTicker(redrawEvery)
	defer ticker.Stop()
	defer p.reporter.out.setStatus("")
	for frame := 0; ; frame++ {
		select {
		case <-p.done:
			return
		case <-ticker.C:
		}
		p.mu.Lock()
		latest := strings.ReplaceAll(p.latest, "\t", " ")
		p.mu.Unlock()
		status := fmt.Sprintf("%c %s %s", frames[frame%len(frames)], time.Since(started).Round(time.Second), Printable(latest))
		p.reporter.out.setStatus(ansi.Truncate(status, p.reporter.out.width-1, "…"))
	}
}
