package workspace

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/textfile"
	"fr/gitops"
	"fr/state/safefs"
)

// maxPRBody is the most that any of the forges accepts.
const maxPRBody = 1 << 20

// PRText says where a new PR's title and description come from.
type PRText struct {
	Title string
	// Body is nil if none was given.
	Body *string
	// Fill takes whichever of them was not given from the commits.
	Fill bool
}

// describe returns the title and description of a PR for the commits that are in tip and in none of notOwn.
func (w Workspace) describe(ctx context.Context, text PRText, tip gitops.OID, notOwn []gitops.OID) (title, body string, err error) {
	if text.Fill {
		messages, err := w.Project.Git.Messages(ctx, tip, notOwn...)
		if err != nil {
			return "", "", err
		}
		title, body = fillFrom(w.Record.Branch, messages)
	}
	if strings.TrimSpace(text.Title) != "" {
		title = text.Title
	}
	if text.Body != nil {
		body = *text.Body
	}
	if title == "" {
		return "", "", refusal.New(refusal.Usage, "a PR needs a title").
			Then("give one with --title, or take it from the commits with --fill")
	}
	return title, body, nil
}

// fillFrom describes a PR as `gh pr create --fill` does: by the message of its only commit, or else by the branch's name and a list of
// the commits.
func fillFrom(branch string, messages []gitops.Message) (title, body string) {
	title = strings.NewReplacer("-", " ", "_", " ").Replace(branch)
	if len(messages) == 1 {
		return cmp.Or(messages[0].Subject, title), messages[0].Body
	}
	var list []string
	for _, message := range messages {
		list = append(list, "- "+message.Subject)
	}
	return title, strings.Join(list, "\n")
}

// ReadPRBody reads a PR's description from a file, or from stdin if path is "-".
func (w Workspace) ReadPRBody(ctx context.Context, path string, stdin io.Reader) (string, error) {
	body, err := w.readPRBody(ctx, path, stdin)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return "", refusal.New(refusal.BadFile, "the PR's description can't be read: %v", err).Then("check the path given to --body-file")
	}
	return body, err
}

func (w Workspace) readPRBody(ctx context.Context, path string, stdin io.Reader) (string, error) {
	absolute := path
	if !filepath.IsAbs(path) {
		here, _ := os.Getwd() // without one, the file can't be opened either
		absolute = filepath.Join(safefs.RealPath(here), path)
	}
	name, inside := safefs.Within(w.Record.Worktree, absolute)
	if path == "-" || !inside || !w.Record.Untrusted() {
		return textfile.ReadArgument(ctx, path, stdin, maxPRBody)
	}
	// The container or a PR may have made it a link to one of the host's files, which would then be published.
	data, err := safefs.ReadFileIn(w.Record.Worktree, name, maxPRBody)
	if err != nil {
		return "", err
	}
	return textfile.Decode(path, data)
}
