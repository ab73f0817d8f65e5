package ui

import (
	"bytes"
	"fmt"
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
	// maxShown cuts short the echo of a docker command, which runs to pages.
	maxShown = 200
)

// Volume is how much of a tool's log reaches a pipe while all goes well.
type Volume int

// Every line as it comes, or none.
const (
	Lines Volume = iota
	Quiet
)

// Progress shows a tool's log as it works: on a terminal as one moving line,
// in a pipe as plain lines. Whatever it held back is shown if the work fails.
type Progress struct {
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
func (r *Reporter) Progress(title string, volume Volume, hidden []string) *Progress {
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

func (p *Progress) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.partial = append(p.partial, data...)
	for {
		line, rest, complete := bytes.Cut(p.partial, []byte("\n"))
		if !complete && len(line) < maxLine {
			break
		}
		p.take(string(line))
		p.partial = rest
	}
	return len(data), nil
}

func (p *Progress) take(line string) {
	line = strings.TrimRight(p.mask.Replace(ansi.Strip(p.mask.Replace(line))), "\r")
	if p.streams {
		shown := line
		if !p.verbose {
			shown = ansi.Truncate(line, maxShown, "…")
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
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.partial) > 0 {
		p.take(string(p.partial))
	}
	if err == nil {
		return
	}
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
