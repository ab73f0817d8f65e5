package gitops

import (
	"context"
	"fmt"
	"strings"
)

// Summary is a checkout's branch, commit and uncommitted changes.
type Summary struct {
	// Branch is "" when HEAD is detached.
	Branch string
	// Head is "" on a branch without commits.
	Head    OID
	Changes []Change
}

// Summary returns the results of Branch, Head and Changes from a single `git status`.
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
	if err == nil && summary.Branch == "(detached)" { // a branch may really have this name
		summary.Branch, err = c.Branch(ctx)
	}
	if err == nil {
		summary.Changes, err = c.addSubmoduleChanges(ctx, g, summary.Changes)
	}
	return summary, err
}

// fieldsBeforePath gives, for each kind of line in `status --porcelain=v2`, the number of fields before the path.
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
