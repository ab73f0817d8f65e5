package integration

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"fr/runner"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
)

// onTerminal runs a shell script on a terminal of 80 columns that answers no
// queries. Each further argument is a step: see:REGEXP, type:LINE, keys:TEXT
// (with no Enter) or columns:N. What is seen may be drawn with escape codes.
// The screen's text becomes stdout.
func onTerminal(ts *testscript.TestScript, args []string) {
	command := exec.Command("sh", "-ec", args[0])
	command.Dir = ts.MkAbs(".")
	ts.Check(ts.Exec("env", "-0"))
	env := strings.Split(strings.TrimSuffix(ts.ReadFile("stdout"), "\x00"), "\x00")
	command.Env = runner.Environ(env).With("TERM=xterm", "PWD="+filepath.Clean(command.Dir))
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Rows: 24, Cols: 80})
	ts.Check(err)
	defer terminal.Close()
	defer time.AfterFunc(2*time.Minute, func() { _ = command.Process.Kill() }).Stop()

	var screen []byte
	read := func() bool {
		chunk := make([]byte, 4096)
		n, err := terminal.Read(chunk)
		screen = append(screen, chunk[:n]...)
		return err == nil
	}
	for _, step := range args[1:] {
		switch kind, text, _ := strings.Cut(step, ":"); kind {
		case "see":
			for wanted := regexp.MustCompile(text); !shows(screen, wanted); {
				if !read() && !shows(screen, wanted) {
					ts.Fatalf("never saw %q on the screen:\n%s", text, withoutEscapes(screen))
				}
			}
		case "type":
			_, err = terminal.WriteString(text + "\r")
		case "keys":
			_, err = terminal.WriteString(text)
		case "columns":
			columns, _ := strconv.Atoi(text)
			err = pty.Setsize(terminal, &pty.Winsize{Rows: 24, Cols: uint16(columns)})
		default:
			ts.Fatalf("unknown step %q", step)
		}
		ts.Check(err)
	}
	for more := true; more; {
		more = read()
	}
	_, err = ts.Stdout().Write([]byte(strings.ReplaceAll(string(screen), "\r\n", "\n")))
	ts.Check(err)
	ts.Check(command.Wait())
}

func shows(screen []byte, wanted *regexp.Regexp) bool {
	return wanted.Match(screen) || wanted.MatchString(withoutEscapes(screen))
}

// moveAlongLine is how a full-screen program may draw the space between two words.
var moveAlongLine = regexp.MustCompile(`\x1b\[\d*[CG]`)

func withoutEscapes(screen []byte) string {
	return ansi.Strip(moveAlongLine.ReplaceAllString(string(screen), " "))
}
