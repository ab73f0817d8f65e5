package devc

import (
	"bytes"
	"io"
	"regexp"
)

var (
	cliStackFrame = regexp.MustCompile(`^    at .*devContainersSpecCLI\.js:`)
	composeEcho   = regexp.MustCompile(`^\[[^]]*\] name: fr-`)
	yamlLine      = regexp.MustCompile(`^(\s|[a-z][\w-]*:)`)
)

// cliLog filters the devcontainer CLI's log. It drops the CLI's own stack frames and its echo of the Compose file,
// which would hide the cause of a failure. The echo also contains the values from the services' env-files.
type cliLog struct {
	out     io.Writer
	partial []byte
	inEcho  bool
}

func (l *cliLog) Write(data []byte) (int, error) {
	const longestLine = 1 << 20
	for line := range bytes.Lines(data) {
		l.partial = append(l.partial, line...)
		if bytes.HasSuffix(line, []byte("\n")) || len(l.partial) > longestLine {
			if err := l.flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(data), nil
}

func (l *cliLog) flush() error {
	line := l.partial
	l.partial = l.partial[:0]
	l.inEcho = composeEcho.Match(line) || (l.inEcho && yamlLine.Match(line))
	if l.inEcho || cliStackFrame.Match(line) {
		return nil
	}
	_, err := l.out.Write(line)
	return err
}
