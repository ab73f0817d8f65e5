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
	"unicode"

	"go.yaml.in/yaml/v3"

	"fr/cmd/internal/gate/policy"
	"fr/cmd/internal/gate/prepare"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/textfile"
)

// maxContext is the size limit of a context, in bytes.
const maxContext = 4 << 20

// TreeStatus is whether a checkout has uncommitted changes.
type TreeStatus string

// The values of repo.gitStatus.
const (
	Clean TreeStatus = "clean"
	Dirty TreeStatus = "dirty"
)

// Context is the document in which the caller, usually an agent's workflow, describes its run. A zero field was not given.
type Context struct {
	Strict, PhaseBased bool
	Branch             string
	Status             TreeStatus
	Notes              []string
	Evidence           Evidence
}

// Evidence is the six things that a strict or phase-based run must show. A zero field is missing. See
// prepare.HydrationStatus for "hydration", and policy.Status for "sandbox".
type Evidence struct {
	BranchOrWorktree    string                  `json:"branchOrWorktree"    yaml:"branchOrWorktree"`
	PrepareArtifact     string                  `json:"prepareArtifact"     yaml:"prepareArtifact"`
	HydrationStatus     prepare.HydrationStatus `json:"hydrationStatus"     yaml:"hydrationStatus"`
	BaselineCommand     string                  `json:"baselineCommand"     yaml:"baselineCommand"`
	BaselineExitCode    *int                    `json:"baselineExitCode"    yaml:"baselineExitCode"`
	SandboxPolicyStatus policy.Status           `json:"sandboxPolicyStatus" yaml:"sandboxPolicyStatus"`
}

// ReadContext reads a context in YAML or JSON from a file, or from stdin if path is "-". The file may be a pipe that never
// closes, as from <(...), so ReadContext stops waiting when ctx ends.
func ReadContext(ctx context.Context, path string, stdin io.Reader) (Context, error) {
	name := path
	if path == "-" {
		name = "stdin"
	}
	var text string
	read := make(chan error, 1)
	go func() {
		var err error
		text, err = readText(name, path, stdin)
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

// readText is not textfile.Read, because that refuses a pipe.
func readText(name, path string, stdin io.Reader) (string, error) {
	if path == "-" {
		return textfile.ReadStream(name, stdin, maxContext)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return textfile.ReadStream(name, file, maxContext)
}

func parseContext(name, text string) (Context, error) {
	root, err := parseDocument(name, text)
	if err != nil {
		return Context{}, err
	}
	r := contextReader{name: name, lines: map[string]int{}}
	r.fields = fieldsOf(&r.Context)
	if err := r.section("", root); err != nil {
		return Context{}, err
	}
	if _, given := r.lines["signals"]; !given {
		if key := r.misplacedSignal(root); key != nil {
			return Context{}, textfile.Invalid(name, key.Line, "%s belongs under signals, at the top or in analysisContext", key.Value)
		}
	}
	return r.Context, nil
}

// misplacedSignal searches nested mappings for the key of a signal. A signal under a misspelt section or an unknown
// wrapper would otherwise be ignored, and the gate would silently not apply.
func (r *contextReader) misplacedSignal(node *yaml.Node) *yaml.Node {
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		path := "signals." + normalize(node.Content[i].Value)
		if slices.ContainsFunc(r.fields, func(f field) bool { return strings.ToLower(f.path) == path }) {
			return node.Content[i]
		} else if key := r.misplacedSignal(node.Content[i+1]); key != nil {
			return key
		}
	}
	return nil
}

// field is a key of the context that the gate reads.
type field struct {
	path string
	set  setter
}

// setter stores a value and returns "". If the value is invalid, it returns a description of what was expected.
type setter func(value string) (expected string)

// fieldsOf lists the keys that the gate reads, with setters that write to c.
func fieldsOf(c *Context) []field {
	return []field{
		{"repo.gitBranch", textSetter(&c.Branch)},
		{"repo.gitStatus", wordSetter(&c.Status, Clean, Dirty)},
		{"signals.workflowProfile", c.setProfile},
		{"signals.phaseBased", c.setPhaseSignal},
		{"signals.phaseAttemptMode", c.setPhaseSignal},
		{"signals.phaseLoopInSession", c.setPhaseSignal},
		{"signals.phasePlanDetected", c.setPhaseSignal},
		{"artifacts.activePhaseDocPath", func(string) string { return c.setPhaseSignal("true") }},
		{"workspaceIsolation.branchOrWorktree", textSetter(&c.Evidence.BranchOrWorktree)},
		{"workspaceIsolation.prepareArtifact", textSetter(&c.Evidence.PrepareArtifact)},
		{"workspaceIsolation.baselineCommand", textSetter(&c.Evidence.BaselineCommand)},
		{"workspaceIsolation.baselineExitCode", c.setExitCode},
		{"workspaceIsolation.hydrationStatus", wordSetter(&c.Evidence.HydrationStatus, prepare.HydrationStatuses...)},
		{"workspaceIsolation.sandboxPolicyStatus", wordSetter(&c.Evidence.SandboxPolicyStatus, policy.Statuses...)},
	}
}

// normalize makes the spellings of a key or word equal: it lowers the case, and drops separators and invisible characters.
func normalize(word string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, word)
}

func textSetter(destination *string) setter {
	return func(value string) string {
		*destination = value
		return ""
	}
}

// wordSetter accepts any spelling of one of the words.
func wordSetter[W ~string](destination *W, words ...W) setter {
	return func(value string) string {
		var names []string
		for _, word := range words {
			if normalize(string(word)) == normalize(value) {
				*destination = word
				return ""
			}
			names = append(names, string(word))
		}
		return "one of " + strings.Join(names, ", ")
	}
}

func (c *Context) setProfile(value string) string {
	c.Strict = normalize(value) == "strict"
	if !c.Strict && normalize(value) != "standard" {
		return "one of standard, strict"
	}
	return ""
}

// setPhaseSignal never clears PhaseBased, because one true signal is enough.
func (c *Context) setPhaseSignal(value string) string {
	switch normalize(value) {
	case "true", "yes", "on", "1":
		c.PhaseBased = true
	case "false", "no", "off", "0":
	default:
		return "true or false"
	}
	return ""
}

func (c *Context) setExitCode(value string) string {
	zeroFraction := regexp.MustCompile(`\.0+$`)
	code, err := strconv.Atoi(zeroFraction.ReplaceAllString(value, ""))
	if err != nil {
		return "a whole number"
	}
	c.Evidence.BaselineExitCode = &code
	return ""
}

// contextReader fills in a Context. It skips unknown keys, because other tools keep their own data in the same document.
type contextReader struct {
	name   string
	fields []field
	// lines maps each key that has been read to its line, to detect duplicates.
	lines map[string]int
	Context
}

// section reads a mapping. prefix is the mapping's key followed by a dot, or "" at the top level.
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

// wrapperKey is the normalized form of analysisContext, the optional key that may enclose the context.
const wrapperKey = "analysiscontext"

func (r *contextReader) entry(prefix string, p pair) error {
	key := normalize(p.key.Value)
	path := strings.TrimPrefix(normalize(prefix)+key, wrapperKey+".")
	switch path {
	case wrapperKey:
		return r.once("analysisContext", p, func() error { return r.section("", p.value) })
	case "notes":
		return r.once("notes", p, func() error { r.Notes = readNotes(p.value); return nil })
	}
	for _, f := range r.fields {
		section, leaf, _ := strings.Cut(f.path, ".")
		switch {
		case path == normalize(f.path):
			return r.field(f, p)
		case path == normalize(section):
			return r.once(section, p, func() error { return r.section(section+".", p.value) })
		// Skipping these two mistakes as unknown keys would silently turn the gate off.
		case (section == "signals" || section == "artifacts") && key == normalize(leaf):
			return textfile.Invalid(r.name, p.key.Line, "%s belongs under %s", leaf, section)
		case strings.HasPrefix(key, normalize(leaf)+":"), strings.HasPrefix(key, normalize(section)+":"):
			return textfile.Invalid(r.name, p.key.Line, "a space is missing after the colon in %q", p.key.Value)
		}
	}
	return nil
}

// once calls read, unless the key at path has been read before, which is a mistake.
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
			if expected := f.set(value); expected != "" {
				return textfile.Invalid(r.name, p.value.Line, "%s is %q, and must be %s", f.path, value, expected)
			}
		}
		return nil
	})
}
