package inside

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"
	"strings"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/network"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/textfile"
)

// kit is what fr must know of a harness to run it in a container.
type kit struct {
	// findAccount reads the user's own settings and variables. args are the user's arguments for the harness.
	findAccount func(args []string) (account, error)
	// install is the command that adds the harness to an image.
	install string
	// natives are patterns for the real program, from the folder of the script that npm puts on PATH in its place.
	natives []string
	// companions are the files that the program needs, from its own folder.
	companions []string
	// instructions is the file in its home that the harness always reads. gifts returns the user's files and folders to copy there.
	instructions string
	gifts        func() []gift
	// seeds returns the files that its home must have, given the worktree's path. One that exists is left as it is.
	seeds func(root string) map[string]string
	// setUp is shell code that runs in that home before each start. $rg is the host's ripgrep, if needsRipgrep is set and there is one.
	setUp        string
	needsRipgrep bool
	// history is a shell pattern for the files that a conversation leaves in the home, and resume the arguments that go on with the last.
	history string
	resume  []string
}

var kits = map[harness.Name]kit{harness.Claude.Name: claudeKit, harness.Codex.Name: codexKit, harness.OpenCode.Name: openCodeKit}

// account is the user's way to a model's API.
type account struct {
	network.Loan
	// keySource names where the key was found, and loginFiles are the files on the host that may hold this or another login.
	keySource  string
	loginFiles []string
	// connect returns the arguments and the variables that point the harness at the broker, and turn its prompts off.
	connect func(place) (options, env []string)
}

// place is what a harness is told of the container.
type place struct{ home, root, address, placeholder string }

// The endpoints that a model is called at, under the start of the address that each maker's library expects.
var (
	anthropicPaths = []string{"/messages", "/messages/count_tokens", "/models"}
	openAIPaths    = []string{"/responses", "/responses/compact", "/chat/completions", "/models"}
)

// check refuses an account that no request could be made with. Its messages quote neither the key nor the address, which may hold one.
func (a *account) check(name harness.Name) error {
	a.Key, a.URL = strings.TrimSpace(a.Key), strings.TrimSuffix(strings.TrimSpace(a.URL), "/")
	if api, err := url.Parse(a.URL); err != nil || (api.Scheme != "https" && api.Scheme != "http") || api.Hostname() == "" {
		return refusal.New(refusal.NotBrokered, "the address of %s's API does not begin with https:// or http:// and a host", name).
			Then("correct it in %s's settings or variables", name)
	}
	if strings.ContainsFunc(a.Key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return refusal.New(refusal.NotBrokered, "%s has a line break or another character that no key has",
			a.keySource).Then("set it again")
	}
	return nil
}

// cantBroker is the refusal of a kind of login.
func cantBroker(name harness.Name, kind, next string) error {
	return refusal.New(refusal.NotBrokered, "%s uses %s, which fr can't broker, and it never copies a login into a container", name, kind).
		Then("%s; or leave out --inside", next)
}

func noKey(name harness.Name, next string) error {
	return refusal.New(refusal.NotBrokered, "fr found no API key for %s, and it can't use a login that is made in a browser", name).
		Then("%s; or leave out --inside", next)
}

const maxSettingsSize = 64 << 20 // Claude Code keeps history in its settings

// readSettings returns the text of a file, or "" if there is none.
func readSettings(path string) (string, error) {
	text, err := textfile.Read(path, maxSettingsSize)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return text, err
}

// readJSON adds what a file has to into. The file may be missing.
func readJSON[T any](path string, into *T) error {
	text, err := readSettings(path)
	if err != nil {
		return err
	}
	return parseJSON(path, text, into)
}

func parseJSON[T any](name, text string, into *T) error {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	parsed, err := textfile.ParseJSONC(name, text)
	if err != nil {
		return err
	}
	parsed.Standardize()
	if mistake, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(parsed.Pack(), into)); ok {
		return refusal.New(refusal.BadFile, "%s: %s can't be a %s", name, mistake.Field, mistake.Value).Then("correct it")
	}
	return nil
}

// object is a JSON object that fr writes for a harness, in which values of several types stand side by side.
type object = map[string]any

func encode(value object) string {
	text, _ := json.Marshal(value) // it has only values that encode
	return string(text)
}
