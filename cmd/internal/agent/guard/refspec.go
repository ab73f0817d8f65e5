package guard

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"fr/cmd/internal/agent/shell"
	"fr/gitops"
)

const (
	head       = "HEAD"
	branchRefs = "refs/heads/"
	// matchingRefspec pushes each branch that exists both locally and on the remote.
	matchingRefspec = ":"
)

// pushFacts is the state of a repository that decides which branches a push writes.
type pushFacts struct {
	// current is the current branch, or "" on a detached HEAD.
	current  string
	settings []gitops.Setting
	known    gitops.Branches
}

// branches returns the branches on origin that the push would write.
func (p push) branches(ctx context.Context) (_ []string, err error) {
	var facts pushFacts
	if facts.current, err = p.repo.Here.QuickBranch(ctx); err != nil {
		return nil, err
	}
	if facts.settings, err = p.repo.Settings(ctx); err != nil {
		return nil, err
	}
	if facts.known, err = p.repo.Branches(ctx); err != nil {
		return nil, err
	}
	for _, setting := range shell.Values(p.globals, "-c") {
		key, value, _ := strings.Cut(setting.Text, "=")
		facts.settings = append(facts.settings, gitops.Setting{Key: strings.ToLower(key), Value: value})
	}
	for _, earlier := range p.before {
		facts.current = facts.branchAfter(earlier)
	}
	return facts.destinations(p.args), nil
}

// branchAfter returns the current branch after a `git switch`, `git checkout` or `git branch`. It returns "" if HEAD is
// then detached or the branch is unknown.
func (f pushFacts) branchAfter(git gitCall) string {
	const creating = "-b -B -c -C --create --force-create --orphan"
	options, operands := shell.AllOptions(git.args, creating)
	next, creates := shell.Find(options, creating)
	switch {
	case git.subcommand == "branch":
		if !shell.Has(options, "-m -M --move") || len(operands) == 0 || (len(operands) > 1 && operands[0].Text != f.current) {
			return f.current
		}
		next = operands[len(operands)-1]
	case creates:
	case shell.Has(options, "--detach -d"):
		return ""
	case len(operands) != 1 || slices.Contains(git.args, shell.Word{Text: "--"}):
		return f.current
	default:
		next = operands[0]
		isBranch := f.known.Local[next.Text] != "" || f.known.Origin[next.Text] != ""
		if git.subcommand == "checkout" && !isBranch && !next.Partial && next.Text != "-" { // most likely a path
			return f.current
		}
	}
	if next.Partial || next.Text == "-" {
		return ""
	}
	return next.Text
}

// destinations returns the branches on origin that `git push` writes with these arguments, sorted.
func (f pushFacts) destinations(args []shell.Word) (branches []string) {
	options, operands := shell.AllOptions(args, "-o --push-option --repo --receive-pack --exec --recurse-submodules")
	remote, _ := shell.Find(options, "--repo")
	if len(operands) > 0 {
		remote, operands = operands[0], operands[1:]
	}
	if shell.Has(options, "-d --delete -n --dry-run -h --help") || !f.isOrigin(remote) {
		return nil
	}
	var refspecs []string
	for i, operand := range operands {
		isTag := operand.Text == "tag" || (i > 0 && operands[i-1].Text == "tag") // as in `git push origin tag v1`
		if !operand.Partial && !isTag {
			refspecs = append(refspecs, operand.Text)
		}
	}
	if shell.Has(options, "--all --branches --mirror") {
		refspecs = []string{branchRefs + "*"}
	} else if len(operands) == 0 && !shell.Has(options, "--tags") {
		refspecs = f.defaultRefspecs()
	}
	for _, refspec := range refspecs {
		branches = append(branches, f.branchesWritten(strings.TrimPrefix(refspec, "+"))...)
	}
	slices.Sort(branches)
	return slices.Compact(branches)
}

func (f pushFacts) setting(key string) string { return gitops.Value(f.settings, key) }

// isOrigin reports whether a push goes to origin. remote is the push's argument, which may be a name, a URL or empty.
func (f pushFacts) isOrigin(remote shell.Word) bool {
	name := cmp.Or(remote.Text, f.setting("branch."+f.current+".pushremote"), f.setting("remote.pushdefault"),
		f.setting("branch."+f.current+".remote"), "origin")
	url := cmp.Or(f.setting("remote."+name+".url"), name)
	return !remote.Partial && (name == "origin" || url == f.setting("remote.origin.url"))
}

// defaultRefspecs returns what git pushes when the command line has no refspec.
func (f pushFacts) defaultRefspecs() (refspecs []string) {
	for _, setting := range f.settings {
		if setting.Key == "remote.origin.push" {
			refspecs = append(refspecs, setting.Value)
		}
	}
	switch mode := f.setting("push.default"); {
	case len(refspecs) > 0 || mode == "nothing":
		return refspecs
	case mode == "matching":
		return []string{matchingRefspec}
	case mode == "upstream" || mode == "tracking":
		return []string{head + ":" + cmp.Or(f.setting("branch."+f.current+".merge"), head)}
	}
	return []string{head}
}

// branchesWritten returns the branches that one refspec writes.
func (f pushFacts) branchesWritten(refspec string) []string {
	if refspec == matchingRefspec {
		return slices.DeleteFunc(f.changedAmong("*", "*"), func(branch string) bool { return f.known.Origin[branch] == "" })
	}
	source, destination, _ := strings.Cut(refspec, ":")
	branch := strings.TrimPrefix(strings.TrimPrefix(cmp.Or(destination, source), branchRefs), "heads/")
	if branch == head || branch == "@" {
		branch = f.current
	}
	switch {
	case source == "" || branch == "" || strings.HasPrefix(branch, "refs/"):
		return nil
	case strings.Contains(source, "*"):
		return f.changedAmong(strings.TrimPrefix(source, branchRefs), branch)
	}
	return []string{branch}
}

// changedAmong expands a refspec that has a *. It leaves out the branches that are up to date on origin, because git does
// not push them.
func (f pushFacts) changedAmong(source, destination string) (branches []string) {
	prefix, suffix, _ := strings.Cut(source, "*")
	for local, tip := range f.known.Local {
		middle, hasPrefix := strings.CutPrefix(local, prefix)
		middle, hasSuffix := strings.CutSuffix(middle, suffix)
		if branch := strings.Replace(destination, "*", middle, 1); hasPrefix && hasSuffix && f.known.Origin[branch] != tip {
			branches = append(branches, branch)
		}
	}
	return branches
}
