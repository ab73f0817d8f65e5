package gitops

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"fr/runner"
)

// Summary is where a checkout stands.
type Summary struct {
	// Branch is "" when HEAD is detached, and Head on a branch without commits.
	Branch  string
	Head    OID
	Changes []Change
}

// Summary is Branch, Head and Changes at the cost of Changes alone.
func (c Checkout) Summary(ctx context.Context) (Summary, error) {
	g, done, err := c.open(ctx)
	if err != nil {
		return Summary{}, err
	}
	defer done()
	out, err := runStatus(ctx, g, "--porcelain=v2", "--branch", "--no-ahead-behind")
	if err != nil {
		return Summary{}, err
	}
	summary, err := parseSummary(out)
	if err == nil && summary.Branch == "(detached)" { // which is also a valid name
		summary.Branch, err = c.Branch(ctx)
	}
	if err == nil {
		summary.Changes, err = c.addSubmoduleChanges(ctx, g, summary.Changes)
	}
	return summary, err
}

// fieldsBeforePath is by the kind of a line of `status --porcelain=v2`.
var fieldsBeforePath = map[string]int{"1": 7, "u": 9, "?": 0}

func parseSummary(out string) (Summary, error) {
	var summary Summary
	for _, record := range splitOutput(out, "\x00") {
		kind, rest, _ := strings.Cut(record, " ")
		if kind == "#" {
			if key, value, _ := strings.Cut(rest, " "); key == "branch.head" {
				summary.Branch = value
			} else if key == "branch.oid" && value != "(initial)" {
				summary.Head = OID(value)
			}
			continue
		}
		before, known := fieldsBeforePath[kind]
		fields := strings.SplitN(rest, " ", before+1)
		if !known || len(fields) <= before {
			return Summary{}, fmt.Errorf("git described a change as %q", record)
		}
		change := Change{Path: fields[before], Kind: Modified}
		if kind == "?" {
			change.Kind = Untracked
		} else if fields[0] == ".D" || fields[0] == "D." {
			change.Kind = Deleted
		}
		summary.Changes = append(summary.Changes, change)
	}
	return summary, nil
}

// OriginDefault returns the branch that origin/HEAD points at, or "".
func (r *Repo) OriginDefault(ctx context.Context) (string, error) {
	// A symbolic ref is never packed, so its file saves a process.
	text, err := readSmallFile(filepath.Join(r.CommonDir, OriginRef("HEAD")))
	if name, symbolic := strings.CutPrefix(text, "ref: "+originPrefix); err == nil && symbolic {
		return strings.TrimSpace(name), nil
	}
	if _, reftable := os.Lstat(filepath.Join(r.CommonDir, "reftable")); os.IsNotExist(err) && os.IsNotExist(reftable) {
		return "", nil
	}
	ref, err := r.git().optional(ctx, "symbolic-ref", "--quiet", OriginRef("HEAD"))
	return strings.TrimPrefix(ref, originPrefix), err
}

// Reaches reports whether a commit is HEAD or in its history. One that is not here is neither.
func (c Checkout) Reaches(ctx context.Context, commit OID) (bool, error) {
	err := c.metadata().withEnv("LC_ALL=C").do(ctx, "merge-base", "--is-ancestor", "--end-of-options", string(commit), "HEAD")
	if runner.Exited(err, 1) || failedWith(err, "Not a valid") {
		return false, nil
	}
	return err == nil, err
}

// ForkPoint returns the newest commit that two commits share, or "".
func (r *Repo) ForkPoint(ctx context.Context, a, b OID) (OID, error) {
	base, err := r.git().optional(ctx, "merge-base", string(a), string(b))
	return OID(base), err
}
