package branch

import (
	"context"
	"strings"
	"unicode/utf8"

	"fr/cmd/internal/refusal"
	"fr/gitops"
)

// maxComponent is the longest file name that leaves git room for ".lock".
const maxComponent = 250

// CheckName refuses an invalid branch name, and says why it is invalid.
func CheckName(ctx context.Context, branch string) error {
	valid, err := gitops.ValidRefName(ctx, branch)
	if err != nil {
		return err
	}
	reason := nameProblem(branch)
	if reason == "" && !valid {
		reason = "git does not allow it; see `git help check-ref-format`"
	}
	if reason != "" {
		return refusal.New(refusal.BadBranch, "%q is not a valid branch name: %s", branch, reason).Then("choose another name")
	}
	return nil
}

// nameProblem returns why a name is invalid, or "". It explains the common mistakes, which git rejects without a
// reason, and catches names that git accepts as a ref but that can't be used as a branch.
func nameProblem(branch string) string {
	switch {
	case branch == "":
		return "it is empty"
	case strings.HasPrefix(branch, "-"):
		return "it starts with a dash"
	case branch == "HEAD" || branch == "@":
		return "git reserves it"
	case strings.HasPrefix(branch, "refs/"):
		return "it is a full ref; give the name after refs/heads/"
	case !utf8.ValidString(branch):
		return "it is not valid UTF-8"
	}
	for _, part := range []string{"..", "@{", "//", " ", "~", "^", ":", "?", "*", "[", `\`} {
		if strings.Contains(branch, part) {
			return "it contains '" + part + "'"
		}
	}
	for component := range strings.SplitSeq(branch, "/") {
		if len(component) > maxComponent {
			return "a part of it is too long for a file name"
		}
	}
	return ""
}

// CheckFree refuses a name that conflicts with an existing branch: git can't have both feat and feat/x.
func CheckFree(branch string, known gitops.Branches) error {
	for other := range known.Local {
		if strings.HasPrefix(other, branch+"/") || strings.HasPrefix(branch, other+"/") {
			return refusal.New(refusal.BadBranch, "git can't have a branch %s while %s exists", branch, other).Then("choose another name")
		}
	}
	return nil
}
