package devc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// VerboseLog is a CLI.Log that can ask for the CLI's internals too. Any other log gets the output of the image's build and of the
// lifecycle commands, the CLI's warnings, and whatever explains a failure.
type VerboseLog interface {
	io.Writer
	Verbose() bool
}

func isVerbose(out io.Writer) bool {
	log, ok := out.(VerboseLog)
	return ok && log.Verbose()
}

// cliEvent is a line of the CLI's log under --log-format json.
type cliEvent struct {
	Type  eventType
	Level logLevel
	Text  string
	// Channel is set for the events of lifecycle commands.
	Channel string
}

type eventType string

const (
	// textEvent is a message of the CLI, rawEvent a piece of a program's output, and startEvent the command line of that program.
	textEvent  eventType = "text"
	rawEvent   eventType = "raw"
	startEvent eventType = "start"
)

type logLevel int

const (
	infoLevel    logLevel = 3
	warningLevel logLevel = 4
)

const (
	// longestLine is the length at which output without a newline counts as a line.
	longestLine = 1 << 20
	// longestEvent is far more, since the whole output of a command that runs beside others is one event.
	longestEvent = 256 << 20
	// mostHeld is how many of the last hidden lines are kept for a failure.
	mostHeld = 200
	// bold starts the text that the CLI puts around a lifecycle command's output.
	bold = "\x1b[1m"
	// localRegistryNote is the CLI's warning for each request to a registry on localhost.
	localRegistryNote = "Sending as plain HTTP request"
)

var (
	stackFrame    = lazyRegexp(`^    at `)
	commandFailed = lazyRegexp(`([^\x1b]*?) from (.+) failed with exit code (\d+)\. Skipping`)
	colorCode     = lazyRegexp(`\x1b\[\d*m`)
)

// cliLog reads the devcontainer CLI's log, and writes to out what the user needs of it.
type cliLog struct {
	out     io.Writer
	verbose bool
	// building means that the CLI's programs build the profile's image. Otherwise they only set up the container.
	building bool

	events, output lineBuffer
	steps          buildSteps
	// showsOutput says whether the program that runs now is the profile's.
	showsOutput bool
	// held has the hidden lines that may explain a failure, and trace the error with which Node ended.
	held, trace []string
	failed      *CommandError
	// unnamed is the output of a command that failed beside others, until the next event names it. It then moves to last,
	// which ends the log.
	unnamed, last string
}

func newCLILog(out io.Writer, verb string) *cliLog {
	return &cliLog{out: out, building: verb == "build", verbose: isVerbose(out)}
}

// Write never fails, because a log that can't be shown is no reason to stop the CLI.
func (l *cliLog) Write(data []byte) (int, error) {
	l.events.add(data, longestEvent, l.readLine)
	return len(data), nil
}

func (l *cliLog) readLine(line string) {
	var event cliEvent
	switch {
	case json.Unmarshal([]byte(line), &event) == nil && event.Type != "":
		l.readEvent(event)
	case l.verbose:
		l.show(line)
	case stackFrame().MatchString(line):
	case len(l.trace) > 0 || strings.HasPrefix(line, "Error"):
		l.trace = append(l.trace, line)
	default:
		l.hold(line)
	}
}

func (l *cliLog) readEvent(event cliEvent) {
	switch {
	case event.Level < infoLevel:
	case event.Type == rawEvent && event.Channel != "":
		l.showsOutput = true
		if strings.HasPrefix(event.Text, "\r\n"+bold) && strings.HasSuffix(event.Text, "\x1b[0m\r\n\r\n") {
			l.unnamed += strings.TrimSpace(colorCode().ReplaceAllString(event.Text, "")) + "\n"
			return
		}
		if strings.HasPrefix(event.Text, bold+"Running ") {
			l.output.flush(l.readOutput)
			event.Text = strings.TrimRight(event.Text, "\r\n") + "\n"
		}
		l.output.add([]byte(event.Text), longestLine, l.readOutput)
	case event.Type == rawEvent:
		l.output.add([]byte(event.Text), longestLine, l.readOutput)
	case event.Type == startEvent:
		l.output.flush(l.readOutput)
		l.showsOutput = l.building && !strings.Contains(event.Text, " -t dev_container_feature_content_temp ")
		if l.verbose {
			l.show(event.Text)
		}
	case event.Type == textEvent:
		l.readMessage(event)
	}
}

func (l *cliLog) readMessage(event cliEvent) {
	text := strings.TrimSpace(colorCode().ReplaceAllString(event.Text, ""))
	var failure []string
	if event.Channel != "" {
		l.output.flush(l.readOutput)
		failure = commandFailed().FindStringSubmatch(text)
	}
	if failure != nil && l.unnamed != "" {
		l.last, l.unnamed = l.last+failure[1]+" failed, and printed:\n"+l.unnamed, ""
	}
	if failure != nil && l.failed == nil {
		l.failed = &CommandError{Name: failure[1], Origin: failure[2]}
		l.failed.ExitCode, _ = strconv.Atoi(failure[3]) // the pattern admits only digits
		if !l.verbose {
			return
		}
	}
	switch {
	case text == "" || strings.HasPrefix(text, "name: fr-"): // the echo of the Compose file has the values of the services' env-files
	case l.verbose || (event.Level >= warningLevel && text != localRegistryNote) || event.Channel != "":
		l.show(text)
	case !strings.HasPrefix(text, "@devcontainers/cli "):
		l.hold(text)
	}
}

func (l *cliLog) readOutput(line string) {
	switch {
	case l.verbose || (l.showsOutput && !l.building):
		l.show(line)
	case !l.showsOutput:
		l.hold(line)
	default:
		if line, own := l.steps.filter(line); own {
			l.show(line)
		}
	}
}

func (l *cliLog) show(line string) { _, _ = fmt.Fprintln(l.out, line) }

func (l *cliLog) hold(line string) {
	l.held = append(l.held[max(0, len(l.held)-mostHeld+1):], line)
}

// finish writes the rest of the log. After a failure it adds the hidden lines, unless a lifecycle command's own output explains it.
// explained means that the CLI's result gives the error, which Node's trace only repeats.
func (l *cliLog) finish(failed, explained bool) {
	l.events.flush(l.readLine)
	l.output.flush(l.readOutput)
	_, _ = io.WriteString(l.out, l.last+l.unnamed)
	if !failed || l.failed != nil {
		return
	}
	if !explained {
		l.held = append(l.held, l.trace...)
	}
	for _, line := range l.held {
		l.show(line)
	}
}

// lineBuffer holds the start of a line until its end arrives.
type lineBuffer []byte

// add calls read with each line that data completes, or that has grown past limit.
func (b *lineBuffer) add(data []byte, limit int, read func(line string)) {
	for piece := range bytes.Lines(data) {
		*b = append(*b, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) || len(*b) > limit {
			b.flush(read)
		}
	}
}

func (b *lineBuffer) flush(read func(line string)) {
	if line := string(*b); line != "" {
		*b = (*b)[:0]
		read(strings.TrimRight(line, "\r\n"))
	}
}
