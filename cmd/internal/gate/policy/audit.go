package policy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/evidence"
	"fr/cmd/internal/worktree/ignored"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// Kind is the stable name of a kind of finding.
type Kind string

// The kinds of finding. BaseChanged and Unprepared are only ever warnings.
const (
	Escape          Kind = "worktree_escape"           // a new link points out of the worktree
	Promotion       Kind = "generated_state_promotion" // agent state, evidence or a lease's file is in source or a payload
	RuntimeIncluded Kind = "runtime_state_included"    // a run-time database or verdict file is in source or a payload
	AccountMutation Kind = "account_root_mutation"     // one of the operator's settings files has changed
	BaseChanged     Kind = "base_checkout_changed"     // the base checkout's HEAD or uncommitted files have changed
	Unprepared      Kind = "not_prepared"              // there is no mark to compare with
)

// Finding is one problem that an audit found.
type Finding struct {
	Kind Kind `json:"code"`
	// Status is Blocked or Warning.
	Status  Status `json:"status"`
	Path    string `json:"path"`
	Problem string `json:"problem"`
	Fix     string `json:"fix,omitempty"`
}

// Findings is the result of an audit.
type Findings []Finding

// Status returns the status of the worst finding, or Allowed if there is none.
func (f Findings) Status() Status {
	if slices.ContainsFunc(f, func(finding Finding) bool { return finding.Status == Blocked }) {
		return Blocked
	} else if len(f) > 0 {
		return Warning
	}
	return Allowed
}

// Reason summarizes the findings in one line.
func (f Findings) Reason() string {
	if len(f) == 0 {
		return "the audit found nothing"
	}
	problems := make([]string, len(f))
	for i, finding := range f {
		problems[i] = finding.Problem
	}
	return ui.ShortList(problems)
}

// Audit looks for violations in the checkout's source files, in the payloads, and in the operator's account. A payload is
// the folder of a package that was built from the checkout.
func (c Checkout) Audit(ctx context.Context, payloads []string) (Findings, error) {
	last, err := c.lastMark()
	prepared := !errors.Is(err, fs.ErrNotExist)
	if prepared && err != nil {
		return nil, err
	}
	files, err := c.sourceFiles(ctx, last.Commit)
	if err != nil {
		return nil, err
	}
	leased, err := readLeases(c.Git.Dir)
	if err != nil {
		return nil, fmt.Errorf("list the files in the leases: %w", err)
	}
	findings := Findings{}
	for _, file := range files {
		var original string
		if file.touched {
			original = leased.originalOf(filepath.Join(c.Git.Dir, file.name))
		}
		if finding, found := sourceFinding(file, c.linkOutside(file), original); found {
			findings = append(findings, finding)
		}
	}
	for _, payload := range payloads {
		found, err := auditPayload(payload, leased)
		if err != nil {
			return nil, fmt.Errorf("audit the payload: %w", err)
		}
		findings = append(findings, found...)
	}
	if !prepared {
		return append(findings, Finding{
			Kind: Unprepared, Status: Warning, Fix: "run `fr prepare` before the work starts",
			Problem: "the checkout was never prepared, so fr can't check whether the account's settings have changed",
		}), nil
	}
	changes, err := c.changesSince(ctx, last)
	return append(findings, changes...), err
}

// linkOutside returns the path outside the checkout that one of the file's new link targets resolves to, or "".
func (c Checkout) linkOutside(file *sourceFile) (outside string) {
	for _, link := range file.links {
		resolved := safefs.Destination(filepath.Dir(filepath.Join(c.Git.Dir, file.name)), link)
		if _, inside := safefs.Within(c.Git.Dir, resolved); !inside {
			outside = resolved
		}
	}
	return outside
}

// sourceFinding returns the most important finding about a source file, if there is one.
// outside is the result of linkOutside, and original is the leased file that this one is a copy of, or "".
func sourceFinding(file *sourceFile, outside, original string) (Finding, bool) {
	finding := Finding{
		Status: Blocked, Path: file.name,
		Fix: "delete " + runner.Quote(file.name) + " or have git ignore it; if it is committed, commit its removal",
	}
	if file.inherited {
		finding.Fix = "restore " + runner.Quote(file.name) + "; if the change is committed, revert it"
	}
	switch {
	case outside != "":
		finding.Kind, finding.Problem = Escape, fmt.Sprintf("%s is a link out of the worktree, to %s", file.name, outside)
	case ignored.IsRuntime(file.name) && file.inherited:
		finding.Kind, finding.Status, finding.Fix = RuntimeIncluded, Warning, ""
		finding.Problem = file.name + " is named like a run-time database or verdict, but was in source before this run"
	case ignored.IsRuntime(file.name):
		finding.Kind, finding.Problem = RuntimeIncluded, file.name+" is a run-time database or verdict, and is in source"
	case isGenerated(file.name) && !file.inherited:
		finding.Kind, finding.Problem = Promotion, file.name+" is generated state, and is in source"
	case original != "":
		finding.Kind, finding.Problem = Promotion, fmt.Sprintf("%s is a copy of the lease artifact %s", file.name, original)
	default:
		return Finding{}, false
	}
	return finding, true
}

// isGenerated reports whether a name is an agent's state, fr's evidence or a workspace's marker.
func isGenerated(name string) bool {
	return ignored.IsAgentState(name) || ignored.IsEvidence(name) || filepath.Base(name) == state.MarkerName
}

// auditPayload checks every file of a payload, whatever git's ignore rules say, because everything in the folder is shipped.
func auditPayload(dir string, leased leasedFiles) (Findings, error) {
	dir, err := repo.RealDir(dir)
	if err != nil {
		return nil, err
	}
	var findings Findings
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		name, _ := safefs.Within(dir, path)
		finding := Finding{Kind: Promotion, Status: Blocked, Path: path, Fix: "remove " + runner.Quote(path) + " from the package"}
		switch {
		case ignored.IsRuntime(name), entry.Type() == fs.ModeSymlink && ignored.IsRuntime(filepath.Base(safefs.RealPath(path))):
			finding.Kind, finding.Problem = RuntimeIncluded, path+" is a run-time database or verdict, and is in a package"
		case isGenerated(name):
			finding.Problem = path + " is generated state, and is in a package"
		case !strings.Contains(path, "/"+evidence.LeaseDir+"/") && leased.originalOf(path) != "":
			finding.Problem = fmt.Sprintf("%s is a copy of the lease artifact %s, and is in a package", path, leased.originalOf(path))
		default:
			return nil
		}
		findings = append(findings, finding)
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return findings, err
}

// changesSince reports the changes to the operator's account and to the base checkout since a mark.
func (c Checkout) changesSince(ctx context.Context, last mark) (Findings, error) {
	var findings Findings
	for _, path := range last.changedAccountFiles() {
		findings = append(findings, Finding{
			Kind: AccountMutation, Status: Blocked, Path: path, Problem: path + " has changed since prepare",
			Fix: "undo the change; if the operator made it, they can accept it by running `fr prepare` again",
		})
	}
	base, err := c.baseDigest(ctx)
	if err == nil && base != last.Base {
		dir, _ := c.Project.Base(ctx) // baseDigest has just made the same call without an error
		findings = append(findings, Finding{
			Kind: BaseChanged, Status: Warning, Path: dir, Problem: "the base checkout " + dir + " has changed since prepare",
		})
	}
	return findings, err
}
