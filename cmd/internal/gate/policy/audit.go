package policy

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/evidence"
	"fr/cmd/internal/worktree/ignored"
	"fr/gitops"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// Kind is the stable name of what an audit can find.
type Kind string

// The four violations, then what is only ever a warning.
const (
	Escape          Kind = "worktree_escape"
	Promotion       Kind = "generated_state_promotion"
	RuntimeIncluded Kind = "runtime_state_included"
	AccountMutation Kind = "account_root_mutation"
	BaseChanged     Kind = "base_checkout_changed"
	Unprepared      Kind = "not_prepared"
)

// Finding is one thing that is wrong.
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

// Status is that of the worst finding.
func (f Findings) Status() Status {
	if slices.ContainsFunc(f, func(finding Finding) bool { return finding.Status == Blocked }) {
		return Blocked
	} else if len(f) > 0 {
		return Warning
	}
	return Allowed
}

// Reason sums the findings up in a line.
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

// Audit looks for violations in the site's source, in the folders of packages
// that were built from it, and in the operator's account.
func (s Checkout) Audit(ctx context.Context, payloads []string) (Findings, error) {
	last, err := s.lastMark()
	if err != nil {
		return nil, err
	}
	var since gitops.OID
	if last != nil {
		since = last.Commit
	}
	files, err := s.source(ctx, since)
	if err != nil {
		return nil, err
	}
	leased, err := readLeases(s.Git.Dir)
	if err != nil {
		return nil, err
	}
	findings := Findings{}
	for _, file := range files {
		if finding, found := judgeSource(s.examineSource(file, leased)); found {
			findings = append(findings, finding)
		}
	}
	for _, payload := range payloads {
		found, err := auditPayload(payload, leased)
		if err != nil {
			return nil, err
		}
		findings = append(findings, found...)
	}
	surroundings, err := s.auditSurroundings(ctx, last)
	return append(findings, surroundings...), err
}

// sourceFacts is a sourceFile with what the disk says of it.
type sourceFacts struct {
	sourceFile
	// leadsTo is a place outside the checkout, and copyOf a leased file. Either may be "".
	leadsTo, copyOf string
}

func (s Checkout) examineSource(file *sourceFile, leased leasedFiles) sourceFacts {
	facts, path := sourceFacts{sourceFile: *file}, filepath.Join(s.Git.Dir, file.name)
	for _, link := range file.links {
		resolved := safefs.Destination(filepath.Dir(path), link)
		if _, inside := safefs.Within(s.Git.Dir, resolved); !inside {
			facts.leadsTo = resolved
		}
	}
	if file.touched {
		facts.copyOf = leased.origin(path)
	}
	return facts
}

func judgeSource(file sourceFacts) (Finding, bool) {
	finding := Finding{Status: Blocked, Path: file.name, Fix: "delete " + runner.Quote(file.name) + " or have git ignore it; if it is committed, commit its removal"}
	if file.inherited {
		finding.Fix = "restore " + runner.Quote(file.name) + "; if the change is committed, revert it"
	}
	switch {
	case file.leadsTo != "":
		finding.Kind, finding.Problem = Escape, fmt.Sprintf("%s is a link out of the worktree, to %s", file.name, file.leadsTo)
	case ignored.IsRuntime(file.name) && file.inherited:
		finding.Kind, finding.Status, finding.Fix = RuntimeIncluded, Warning, ""
		finding.Problem = file.name + " is named like a run-time database or verdict, but was in source before this run"
	case ignored.IsRuntime(file.name):
		finding.Kind, finding.Problem = RuntimeIncluded, file.name+" is a run-time database or verdict, and is in source"
	case isGenerated(file.name) && !file.inherited:
		finding.Kind, finding.Problem = Promotion, file.name+" is generated state, and is in source"
	case file.copyOf != "":
		finding.Kind, finding.Problem = Promotion, fmt.Sprintf("%s is a copy of the lease artifact %s", file.name, file.copyOf)
	default:
		return Finding{}, false
	}
	return finding, true
}

func isGenerated(name string) bool {
	return ignored.IsAgentState(name) || ignored.IsEvidence(name) || filepath.Base(name) == state.MarkerName
}

// auditPayload takes no account of ignore rules: what is in the folder ships.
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
		case !strings.Contains(path, "/"+evidence.LeaseDir+"/") && leased.origin(path) != "":
			finding.Problem = fmt.Sprintf("%s is a copy of the lease artifact %s, and is in a package", path, leased.origin(path))
		default:
			return nil
		}
		if findings = append(findings, finding); entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return findings, err
}

func (s Checkout) auditSurroundings(ctx context.Context, last *mark) (Findings, error) {
	if last == nil {
		return Findings{{
			Kind: Unprepared, Status: Warning, Fix: "run `fr prepare` before the work starts",
			Problem: "the checkout was never prepared, so changes to the account's settings can't be told",
		}}, nil
	}
	var findings Findings
	for _, path := range last.changedAccountFiles() {
		findings = append(findings, Finding{
			Kind: AccountMutation, Status: Blocked, Path: path, Problem: path + " has changed since prepare",
			Fix: "undo the change; if it is the operator's own, they accept it by running `fr prepare` again",
		})
	}
	base, err := s.baseDigest(ctx)
	if err == nil && base != last.Base {
		dir, _ := s.Project.Base(ctx) // found above
		findings = append(findings, Finding{Kind: BaseChanged, Status: Warning, Path: dir, Problem: "the base checkout " + dir + " has changed since prepare"})
	}
	return findings, err
}
