package forgebed

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"strings"
)

const heads = "refs/heads/"

// gitDir is a bare repository.
type gitDir string

// gitEnv leaves out the configuration of whoever runs the tests.
func gitEnv() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=Forge", "GIT_AUTHOR_EMAIL=forge@example.invalid",
		"GIT_COMMITTER_NAME=Forge", "GIT_COMMITTER_EMAIL=forge@example.invalid",
	}
}

func (d gitDir) git(args ...string) (string, error) { return d.feed("", args...) }

func (d gitDir) feed(input string, args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env, cmd.Stdin = string(d), gitEnv(), strings.NewReader(input)
	return output(cmd)
}

func (d gitDir) tip(branch string) (string, error) {
	return d.git("rev-parse", "--verify", heads+branch)
}

// commit writes one file on top of parent, which is "" for a first commit.
func (d gitDir) commit(branch, parent, file, content string) error {
	data := func(text string) string { return fmt.Sprintf("data %d\n%s\n", len(text), text) }
	script := "commit " + heads + branch + "\ncommitter Forge <forge@example.invalid> now\n" + data("Write "+file)
	if parent != "" {
		script += "from " + parent + "\n"
	}
	_, err := d.feed(script+"M 100644 inline "+file+"\n"+data(content), "fast-import", "--quiet", "--date-format=now")
	return err
}

// merge adds head's changes to the base branch. A conflict is an error.
func (d gitDir) merge(base, head, message string, method Method) error {
	tree, err := d.git("merge-tree", "--write-tree", heads+base, head)
	if err != nil {
		return err
	}
	args := []string{"commit-tree", tree, "-m", message, "-p", heads + base}
	if method == MergeCommit {
		args = append(args, "-p", head)
	}
	commit, err := d.git(args...)
	if err != nil {
		return err
	}
	_, err = d.git("update-ref", heads+base, commit)
	return err
}

// serveGit answers git's HTTP protocol for the repositories under root.
func serveGit(w http.ResponseWriter, r *http.Request, root string) {
	// git sends a large push in chunks, which CGI can't pass on.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	handler := cgi.Handler{
		Path: "/usr/bin/env", Args: []string{"git", "http-backend"}, Dir: root,
		Env: append(gitEnv(), "GIT_PROJECT_ROOT="+root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER="+user),
	}
	handler.ServeHTTP(w, r)
}

// output runs a command and returns what it printed, trimmed.
func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}
