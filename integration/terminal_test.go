package integration

import (
	"os"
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
// (with no Enter), await:SCRIPT, answer:LINE:SCRIPT or columns:N. What is seen
// may be drawn with escape codes. The screen's text becomes stdout.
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
	chunks := make(chan []byte, 1<<16) // so that the program never waits for a step
	go func() {
		defer close(chunks)
		for err := error(nil); err == nil; {
			chunk, n := make([]byte, 4096), 0
			n, err = terminal.Read(chunk)
			chunks <- chunk[:n]
		}
	}()
	read := func() bool {
		chunk, more := <-chunks
		screen = append(screen, chunk...)
		return more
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
		case "await":
			eventually(ts, []string{text})
		case "answer":
			line, effect, _ := strings.Cut(text, ":")
			answer(ts, terminal, line, effect)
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

// answer types a line until a script succeeds. A dialog ignores the keys that come just after it has opened.
func answer(ts *testscript.TestScript, terminal *os.File, line, effect string) {
	const patience, tries = 3 * time.Second, 15
	for range tries {
		_, err := terminal.WriteString(line + "\r")
		ts.Check(err)
		for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
			if sh(ts, effect) == nil {
				return
			}
		}
	}
	ts.Fatalf("typing %q never had its effect", line)
}

func shows(screen []byte, wanted *regexp.Regexp) bool {
	return wanted.Match(screen) || wanted.MatchString(withoutEscapes(screen))
}

// moveAlongLine is how a full-screen program may draw the space between two words.
var moveAlongLine = regexp.MustCompile(`\x1b\[\d*[CG]`)

func withoutEscapes(screen []byte) string {
	return ansi.Strip(moveAlongLine.ReplaceAllString(string(screen), " "))
}
