package gate

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"go.yaml.in/yaml/v3"

	"fr/cmd/internal/gate/policy"
	"fr/cmd/internal/gate/prepare"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/textfile"
)

// maxContext is the limit for a context, in bytes.
const maxContext = 4 << 20

// TreeStatus is whether a checkout has uncommitted changes.
type TreeStatus string

// The values of repo.gitStatus.
const (
	Clean TreeStatus = "clean"
	Dirty TreeStatus = "dirty"
)

type workflowProfile string

const (
	standardProfile workflowProfile = "standard"
	strictProfile   workflowProfile = "strict"
)

// Context is what the caller says about the run. A zero field was not given.
type Context struct {
	Strict, PhaseBased bool
	Branch             string
	Status             TreeStatus
	Notes              []string
	Evidence           Evidence
}

// Evidence is the six things that a strict run must show. A zero field is missing.
type Evidence struct {
	BranchOrWorktree    string                  `json:"branchOrWorktree"    yaml:"branchOrWorktree"`
	PrepareArtifact     string                  `json:"prepareArtifact"     yaml:"prepareArtifact"`
	HydrationStatus     prepare.HydrationStatus `json:"hydrationStatus"     yaml:"hydrationStatus"`
	BaselineCommand     string                  `json:"baselineCommand"     yaml:"baselineCommand"`
	BaselineExitCode    *int                    `json:"baselineExitCode"    yaml:"baselineExitCode"`
	SandboxPolicyStatus policy.Status           `json:"sandboxPolicyStatus" yaml:"sandboxPolicyStatus"`
}

// ReadContext reads a context in YAML or JSON from a file, or from stdin if path is "-".
// The file may be a pipe, as from <(...), so the wait for it ends with ctx.
func ReadContext(ctx context.Context, path string, stdin io.Reader) (Context, error) {
	name := path
	if path == "-" {
		name = "stdin"
	}
	var text string
	read := make(chan error, 1)
	go func() {
		stream := stdin
		if path != "-" {
			file, err := os.Open(path)
			if err != nil {
				read <- err
				return
			}
			defer file.Close()
			stream = file
		}
		var err error
		text, err = textfile.ReadStream(name, stream, maxContext)
		read <- err
	}()
	select {
	case <-ctx.Done():
		return Context{}, context.Cause(ctx)
	case err := <-read:
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
			return Context{}, refusal.New(refusal.BadFile, "the context can't be read: %v", err).Then("check the path given to --context")
		} else if err != nil {
			return Context{}, err
		}
	}
	return parseContext(name, text)
}

func parseContext(name, text string) (Context, error) {
	root, err := parseDocument(name, text)
	if err != nil {
		return Context{}, err
	}
	r := contextReader{name: name, lines: map[string]int{}}
	if err := r.section("", root); err != nil {
		return Context{}, err
	}
	if _, given := r.lines["signals"]; !given {
		if key := buriedSignal(root); key != nil {
			return Context{}, textfile.Invalid(name, key.Line, "%s belongs under signals, at the top or in analysisContext", key.Value)
		}
	}
	return r.Context, nil
}

// buriedSignal finds a signal's key in nested mappings. Under a misspelt section or an unknown wrapper, it would leave the gate off.
func buriedSignal(node *yaml.Node) *yaml.Node {
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		if slices.Contains(foldedPaths(), "signals."+fold(node.Content[i].Value)) {
			return node.Content[i]
		} else if key := buriedSignal(node.Content[i+1]); key != nil {
			return key
		}
	}
	return nil
}

var foldedPaths = sync.OnceValue(func() (paths []string) {
	for _, f := range fields {
		paths = append(paths, fold(f.path))
	}
	return paths
})

// field is a value that the gate reads. set returns what it expected, if that is not what it got.
type field struct {
	path string
	set  func(c *Context, value string) (expected string)
}

var fields = []field{
	{"repo.gitBranch", func(c *Context, value string) string { c.Branch = value; return "" }},
	{"repo.gitStatus", func(c *Context, value string) string { return setWord(&c.Status, value, Clean, Dirty) }},
	{"signals.workflowProfile", setProfile},
	{"signals.phaseBased", setPhaseSignal},
	{"signals.phaseAttemptMode", setPhaseSignal},
	{"signals.phaseLoopInSession", setPhaseSignal},
	{"signals.phasePlanDetected", setPhaseSignal},
	{"artifacts.activePhaseDocPath", func(c *Context, _ string) string { c.PhaseBased = true; return "" }},
	{"workspaceIsolation.branchOrWorktree", func(c *Context, value string) string { c.Evidence.BranchOrWorktree = value; return "" }},
	{"workspaceIsolation.prepareArtifact", func(c *Context, value string) string { c.Evidence.PrepareArtifact = value; return "" }},
	{"workspaceIsolation.baselineCommand", func(c *Context, value string) string { c.Evidence.BaselineCommand = value; return "" }},
	{"workspaceIsolation.baselineExitCode", setExitCode},
	{"workspaceIsolation.hydrationStatus", func(c *Context, value string) string {
		return setWord(&c.Evidence.HydrationStatus, value, prepare.HydrationStatuses...)
	}},
	{"workspaceIsolation.sandboxPolicyStatus", func(c *Context, value string) string {
		return setWord(&c.Evidence.SandboxPolicyStatus, value, policy.Statuses...)
	}},
}

// fold drops what differs between spellings of one key or word.
func fold(word string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, word)
}

func setWord[W ~string](target *W, value string, words ...W) string {
	var names []string
	for _, word := range words {
		if fold(string(word)) == fold(value) {
			*target = word
			return ""
		}
		names = append(names, string(word))
	}
	return "one of " + strings.Join(names, ", ")
}

func setProfile(c *Context, value string) string {
	var profile workflowProfile
	expected := setWord(&profile, value, standardProfile, strictProfile)
	c.Strict = profile == strictProfile
	return expected
}

func setPhaseSignal(c *Context, value string) string {
	switch fold(value) {
	case "true", "yes", "on", "1":
		c.PhaseBased = true
	case "false", "no", "off", "0":
	default:
		return "true or false"
	}
	return ""
}

func setExitCode(c *Context, value string) string {
	zeroFraction := regexp.MustCompile(`\.0+$`)
	code, err := strconv.Atoi(zeroFraction.ReplaceAllString(value, ""))
	if err != nil {
		return "a whole number"
	}
	c.Evidence.BaselineExitCode = &code
	return ""
}

// contextReader passes over the keys that are other tools' business.
type contextReader struct {
	name string
	// lines has the line of each field read so far.
	lines   map[string]int
	wrapped bool
	Context
}

// section reads a mapping. prefix is "" for the top, and else its key and a dot.
func (r *contextReader) section(prefix string, node *yaml.Node) error {
	if textfile.IsNull(node) {
		return nil
	} else if node.Kind != yaml.MappingNode {
		return textfile.Invalid(r.name, node.Line, "%s must be `key: value` pairs", cmp.Or(strings.TrimSuffix(prefix, "."), "the context"))
	}
	for _, p := range pairsOf(node) {
		if err := r.entry(prefix, p); err != nil {
			return err
		}
	}
	return nil
}

const wrapperKey = "analysiscontext"

func (r *contextReader) entry(prefix string, p pair) error {
	key := fold(p.key.Value)
	path := strings.TrimPrefix(fold(prefix)+key, wrapperKey+".")
	switch {
	case path == wrapperKey && r.wrapped:
		return textfile.Invalid(r.name, p.key.Line, "analysisContext is given twice")
	case path == wrapperKey:
		r.wrapped = true
		return r.section("", p.value)
	case path == "notes":
		return r.once("notes", p, func() error { r.Notes = readNotes(p.value); return nil })
	}
	for _, f := range fields {
		section, leaf, _ := strings.Cut(f.path, ".")
		switch {
		case path == fold(f.path):
			return r.field(f, p)
		case path == fold(section):
			return r.once(section, p, func() error { return r.section(section+".", p.value) })
		// Passed over, these slips would turn the gate off.
		case (section == "signals" || section == "artifacts") && key == fold(leaf):
			return textfile.Invalid(r.name, p.key.Line, "%s belongs under %s", leaf, section)
		case strings.HasPrefix(key, fold(leaf)+":"), strings.HasPrefix(key, fold(section)+":"):
			return textfile.Invalid(r.name, p.key.Line, "a space is missing after the colon in %q", p.key.Value)
		}
	}
	return nil
}

func (r *contextReader) once(path string, p pair, read func() error) error {
	if first, given := r.lines[path]; given {
		return textfile.Invalid(r.name, p.key.Line, "%s is given twice, first on line %d", path, first)
	}
	r.lines[path] = p.key.Line
	return read()
}

func (r *contextReader) field(f field, p pair) error {
	return r.once(f.path, p, func() error {
		if p.value.Kind != yaml.ScalarNode {
			return textfile.Invalid(r.name, p.key.Line, "%s must be a single value", f.path)
		}
		if value := strings.TrimSpace(p.value.Value); value != "" && !textfile.IsNull(p.value) {
			if expected := f.set(&r.Context, value); expected != "" {
				return textfile.Invalid(r.name, p.value.Line, "%s is %q, and must be %s", f.path, value, expected)
			}
		}
		return nil
	})
}
