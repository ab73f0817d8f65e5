package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/muesli/termenv"

	"fr/cmd/internal/recovery"
	"fr/cmd/internal/ui"
	"fr/runner"
)

type recoveryInspectCmd struct {
	recoveryArg
	Patch bool `help:"Also show the changed lines."`
	formatFlags
}

func (recoveryInspectCmd) Help() string {
	return examples("Changes are relative to the snapshot, so they don't include your own uncommitted work.",
		"fr recovery inspect 3fa9 --patch")
}

func (c recoveryInspectCmd) Run(a *app, manager recovery.Manager) error {
	id, err := c.id(a, manager, recovery.InspectVerb)
	if err != nil {
		return err
	}
	return manager.Inspect(a.ctx, id, func(review recovery.Review, writePatch recovery.PatchWriter) error {
		result := struct {
			recovery.Review
			Patch *string `json:"patch,omitempty"`
		}{Review: review}
		if c.Patch && c.wantsJSON() {
			var patch strings.Builder
			if err := writePatch(&patch); err != nil {
				return err
			}
			result.Patch = new(patch.String())
		}
		return render(a, c.formatFlags, result, func() error {
			if err := a.printLines(describeReview(review)); err != nil {
				return err
			}
			if !c.Patch || len(review.Changes) == 0 {
				return nil
			}
			return errors.Join(a.printf(""), a.printPatch(writePatch))
		})
	})
}

func describeReview(review recovery.Review) []string {
	stateText := string(review.State)
	if review.ExitCode != nil {
		stateText += fmt.Sprintf(" (exit %d)", *review.ExitCode)
	}
	worktree := review.Worktree
	if review.State.Closed() {
		worktree = ""
	}
	var lines []string
	for _, field := range [][2]string{
		{"recovery", review.ID}, {"state", stateText}, {"command", runner.Join(review.Command...)}, {"profile", review.Profile},
		{"source", review.Source}, {"worktree", worktree}, {"base", cmp.Or(string(review.Base), "no commit yet")},
		{"head", string(review.Head)}, {"branch", review.Branch}, {"rescue", review.Rescue},
	} {
		if field[1] != "" {
			lines = append(lines, fmt.Sprintf("%-9s %s", field[0]+":", field[1]))
		}
	}
	lines = append(lines, "")
	insertions, deletions := 0, 0
	for _, change := range review.Changes {
		size := fmt.Sprintf("+%d -%d", change.Insertions, change.Deletions)
		if change.Binary {
			size = "binary"
		}
		insertions, deletions = insertions+change.Insertions, deletions+change.Deletions
		lines = append(lines, fmt.Sprintf("%-8s  %-11s %s", change.Kind, size, change.Path))
	}
	lines = append(lines, fmt.Sprintf("%s changed, +%d -%d", ui.Count(len(review.Changes), "file"), insertions, deletions))
	for _, name := range review.OutsideResult {
		lines = append(lines, "not carried: "+string(name))
	}
	return lines
}

// printPatch writes the patch unchanged to a pipe. On a terminal it adds color and escapes control characters,
// so that a file's content can't hide a line from the reviewer.
func (a *app) printPatch(write recovery.PatchWriter) error {
	if !isTerminal(a.Out) {
		if err := write(a.Out); !runner.LostReader(err) {
			return err
		}
		return nil
	}
	colors := termenv.ANSI
	if os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" {
		colors = termenv.Ascii
	}
	reader, writer := io.Pipe()
	defer func() { _ = reader.Close() }()
	go func() { writer.CloseWithError(write(writer)) }()
	return colorPatch(a.Out, reader, colors)
}

func colorPatch(out io.Writer, patch io.Reader, colors termenv.Profile) error {
	lines, inHeader := bufio.NewReader(patch), false
	for {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) { // git ends every line with a newline, so no text is left
			return nil
		} else if err != nil {
			return err
		}
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i, cell := range cells {
			cells[i] = ui.Printable(cell)
		}
		style := colors.String(strings.Join(cells, "\t"))
		inHeader = strings.HasPrefix(line, "diff ") || (inHeader && line[0] != '@')
		switch {
		case inHeader:
			style = style.Bold()
		case line[0] == '@':
			style = style.Foreground(termenv.ANSICyan)
		case line[0] == '+':
			style = style.Foreground(termenv.ANSIGreen)
		case line[0] == '-':
			style = style.Foreground(termenv.ANSIRed)
		}
		if _, err := fmt.Fprintln(out, style); err != nil {
			return err
		}
	}
}
