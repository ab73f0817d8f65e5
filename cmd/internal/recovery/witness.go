package recovery

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"

	"fr/runner"
)

// witnessScript prints the number of each signal that it gets, and answers each
// line with an empty one. A signal can make read fail, as the end of input does.
const witnessScript = `for n; do trap "hit=1; echo $n" $n; done; while :; do hit=; if read line; then echo; elif [ -z "$hit" ]; then exit; fi; done`

// witness is a shell in fr's process group. Go does not say where a signal came
// from, but one that the witness got too was sent to the whole group.
type witness struct {
	process            *runner.Process
	questions, answers *os.File
	lines              *bufio.Scanner
	seen               map[os.Signal]bool
}

// startWitness returns once the witness watches for the signals.
func startWitness(ctx context.Context, signals []syscall.Signal) (*witness, error) {
	stdin, questions, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	answers, stdout, err := os.Pipe()
	if err != nil {
		_ = questions.Close()
		return nil, err
	}
	args := []string{"-c", witnessScript, "fr-signal-witness"}
	for _, sig := range signals {
		args = append(args, strconv.Itoa(int(sig)))
	}
	w := &witness{questions: questions, answers: answers, lines: bufio.NewScanner(answers), seen: map[os.Signal]bool{}}
	w.process, err = runner.Attach(ctx, runner.Command{Name: "/bin/sh", Args: args, Dir: "/", Env: []string{}, Stdin: stdin, Prompts: true}, stdout, nil)
	_ = stdout.Close()
	if err != nil {
		w.stop()
		return nil, err
	}
	w.catchUp()
	clear(w.seen) // no command was there to get these
	return w, nil
}

// saw reports whether the witness has got sig since it was last asked about it.
// One that can't answer saw nothing: a signal had better come twice than never.
func (w *witness) saw(sig os.Signal) bool {
	w.catchUp()
	defer delete(w.seen, sig)
	return w.seen[sig]
}

func (w *witness) catchUp() {
	const patience = 5 * time.Second
	_ = w.answers.SetReadDeadline(time.Now().Add(patience))
	_, _ = fmt.Fprintln(w.questions)
	for w.lines.Scan() && w.lines.Text() != "" {
		if number, err := strconv.Atoi(w.lines.Text()); err == nil {
			w.seen[syscall.Signal(number)] = true
		}
	}
}

func (w *witness) stop() {
	_, _ = w.questions.Close(), w.answers.Close()
	if w.process != nil {
		w.process.Signal(syscall.SIGKILL)
		_, _ = w.process.Wait()
	}
}
