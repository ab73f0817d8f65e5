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
	// maxHeldBack limits how many bytes of the log are kept to be shown on failure.
	maxHeldBack = 8 << 20
	// maxLine is the length at which output without a newline is treated as a complete line.
	maxLine = 1 << 20
)

// Verbosity is how much of a tool's log is printed while it works.
type Verbosity int

// EveryLine prints each line as it arrives. Quiet prints nothing unless the work fails.
const (
	EveryLine Verbosity = iota
	Quiet
)

// Progress shows a tool's log while it works. A terminal also gets a line that is redrawn, with the time so far and the
// last line that was held back. If the work fails, Progress prints all of those.
type Progress struct {
	// Copy, if it is set before the first write, gets the whole log with the secrets masked.
	Copy io.Writer

	reporter *Reporter
	mask     *strings.Replacer
	streams  bool // whether lines are printed as they arrive
	verbose  bool
	done     chan struct{}
	spinner  conc.WaitGroup

	mu       sync.Mutex
	partial  []byte // the last line, until it is complete
	heldBack []byte // the lines to print on failure
	dropped  bool   // whether the start of heldBack was discarded
	latest   string // the line that the spinner shows
}

// Progress prints the title of a long task. Write the task's log to the result, then call Finish. Each of secrets is
// masked wherever it occurs within a line.
func (r *Reporter) Progress(title string, verbosity Verbosity, secrets []string) *Progress {
	r.Noticef("%s", title)
	var masks []string
	for _, text := range secrets {
		masks = append(masks, text, "********")
	}
	p := &Progress{
		reporter: r,
		mask:     strings.NewReplacer(masks...),
		streams:  r.logger.GetLevel() == log.DebugLevel || verbosity == EveryLine,
		verbose:  r.logger.GetLevel() == log.DebugLevel,
		done:     make(chan struct{}),
	}
	if !p.verbose && r.out.width > 0 {
		p.spinner.Go(p.spin)
	}
	return p
}

// Verbose reports whether the user asked for a tool's internals too.
func (p *Progress) Verbose() bool { return p.verbose }

// Write buffers each line until it is complete, because a write may end in the middle of a secret.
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

// Flush processes a last line that does not end with a newline.
func (p *Progress) Flush() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.emit(len(p.partial))
}

// emit masks the first n buffered bytes, shows them, and writes them to Copy. The caller holds mu.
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
		p.reporter.Verbatim(line + "\n")
		return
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
		p.reporter.Noticef("the log is long, so only its end is shown; --verbose shows all of it")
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
