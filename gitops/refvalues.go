package gitops

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// RefValue is what a ref holds, in the words of a loose ref's file: an object name, or "ref: " and the name of another ref.
// The zero value means that there is no such ref.
type RefValue string

const symbolicPrefix = "ref: "

// SymbolicTo returns the value of a symbolic ref that points at target.
func SymbolicTo(target string) RefValue { return RefValue(symbolicPrefix + target) }

// ParseRefValue reads the content of a loose ref's file. It returns "" if git would not accept it.
func ParseRefValue(text string) RefValue {
	value := RefValue(strings.TrimSpace(text))
	if value.ID() == "" && !IsRefName(value.Target()) {
		return ""
	}
	return value
}

// ID returns the object that the ref names directly, or "".
func (v RefValue) ID() OID {
	if !OID(v).IsFull() {
		return ""
	}
	return OID(v)
}

// Target returns the ref that a symbolic ref points at, or "".
func (v RefValue) Target() string {
	if target, symbolic := strings.CutPrefix(string(v), symbolicPrefix); symbolic {
		return target
	}
	return ""
}

// IsRefName reports whether name is under refs/ and follows the rules of `git check-ref-format`. It starts no process, and so suits
// thousands of names.
func IsRefName(name string) bool {
	forbidden := func(r rune) bool { return r <= ' ' || r == 0x7f || strings.ContainsRune(`~^:?*[\`, r) }
	if !strings.HasPrefix(name, "refs/") || strings.ContainsFunc(name, forbidden) || strings.HasSuffix(name, ".") {
		return false
	}
	for _, sequence := range []string{"..", "@{", "//", "/.", ".lock/"} {
		if strings.Contains(name+"/", sequence) {
			return false
		}
	}
	return true
}

// RefList is some of a repository's refs at one moment, by their full names.
type RefList struct {
	Values map[string]RefValue
	// CheckedOutIn has the folder of the checkout that is on a branch.
	CheckedOutIn map[string]string
	// Head is the branch that HEAD points at, if it is among those listed.
	Head string
}

// ListRefs lists the refs under the prefixes.
func (r *Repo) ListRefs(ctx context.Context, prefixes ...string) (RefList, error) {
	return readRefList(ctx, r.git(), prefixes...)
}

// ReftableRefs lists those of a worktree's own refs, such as ORIG_HEAD, that match the patterns, and always HEAD. It is for a
// repository that keeps its refs in a reftable, where they are not files.
func (c Checkout) ReftableRefs(ctx context.Context, patterns ...string) (map[string]RefValue, error) {
	list, err := readRefList(ctx, c.metadata(), append([]string{"--include-root-refs", "HEAD"}, patterns...)...)
	if err == nil && list.Values["HEAD"] == "" { // its branch has no commits
		var branch string
		branch, err = c.Branch(ctx)
		list.Values["HEAD"] = SymbolicTo(LocalRef(branch))
	}
	return list.Values, err
}

func readRefList(ctx context.Context, g git, args ...string) (RefList, error) {
	const format = "--format=%(HEAD)%(refname) %(objectname) %(symref) %(worktreepath)%00"
	out, err := g.run(ctx, append([]string{"for-each-ref", format}, args...)...)
	lines := splitOutput(out, "\x00\n")
	list := RefList{Values: make(map[string]RefValue, len(lines)), CheckedOutIn: map[string]string{}}
	for _, line := range lines {
		name, rest, _ := strings.Cut(line[1:], " ")
		id, rest, _ := strings.Cut(rest, " ")
		target, dir, _ := strings.Cut(rest, " ")
		list.Values[name] = RefValue(id)
		if target != "" {
			list.Values[name] = SymbolicTo(target)
		}
		if dir != "" {
			list.CheckedOutIn[name] = dir
		}
		if line[0] == '*' {
			list.Head = name
		}
	}
	return list, err
}

// RefMove changes a ref, provided that it still holds From. The zero OID means that the ref does not exist.
type RefMove struct {
	Ref      string
	From, To OID
}

// MoveRefs makes all of the moves or none, and logs each with the message and the time. It never follows a symbolic ref.
func (c Checkout) MoveRefs(ctx context.Context, message string, at time.Time, moves ...RefMove) error {
	var script strings.Builder
	for _, move := range moves {
		if move.To == "" {
			fmt.Fprintf(&script, "delete %s %s\n", move.Ref, move.From)
		} else {
			fmt.Fprintf(&script, "update %s %s \"%s\"\n", move.Ref, move.To, move.From)
		}
	}
	return c.metadata().withEnv(fmt.Sprintf("GIT_COMMITTER_DATE=@%d +0000", at.Unix())).
		updateRefs(ctx, script.String(), "--create-reflog", "--no-deref", "-m", message)
}

// SetOwnRef sets one of a worktree's own refs, such as HEAD or ORIG_HEAD, or deletes it for the zero value. It changes no file of the
// working tree.
func (c Checkout) SetOwnRef(ctx context.Context, name string, value RefValue, message string) error {
	g := c.metadata().finishing()
	switch {
	case value == "":
		return g.do(ctx, "update-ref", "--no-deref", "-d", name)
	case value.Target() != "":
		return g.do(ctx, "symbolic-ref", "-m", message, name, value.Target())
	}
	return g.do(ctx, "update-ref", "--no-deref", "-m", message, name, string(value))
}
