package ignored

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"fr/cmd/internal/ui"
)

// Include copies the files that IncludeFile lists from one checkout to another.
type Include struct {
	// From is a real path.
	From, To string
	// FromName and ToName are for messages, as in "copied from the base checkout" and "make it anew in the workspace".
	FromName, ToName string
	// StayInside refuses the links that lead out of From. Set it if a container can write there.
	StayInside bool
	Log        *ui.Reporter
}

// Copy is like the function Copy, but says what happened, and returns the names that it copied. A link to a file that To has too stays a
// link, because a program such as node_modules/.bin/prettier finds its other files from its real path.
func (in Include) Copy(ctx context.Context, names []string) ([]string, error) {
	c := copier{exclusions: NewExclusions(in.From), stayInside: in.StayInside, linkable: map[string]bool{}}
	for _, name := range names {
		c.linkable[name] = true
	}
	result, err := c.copyAll(ctx, in.To, names)
	if err != nil {
		return nil, fmt.Errorf("copy the files that %s lists: %w", IncludeFile, err)
	}
	if len(result.Copied) > 0 {
		in.Log.Noticef("copied from %s, as listed in %s: %s", in.FromName, IncludeFile, ui.ShortList(summarize(result.Copied)))
	}
	if len(result.Excluded) > 0 {
		in.Log.Noticef("not copied, because fr never copies an agent's logins or state: %s", ui.ShortList(result.Excluded))
	}
	for _, name := range slices.Sorted(maps.Keys(result.Failed)) {
		in.Log.Warnf("%s was not copied: %v", name, result.Failed[name])
	}
	for _, top := range NamingBase(in.From, in.To, result.Copied) {
		in.Log.Warnf("the copy of %s has absolute paths into %s, so it would run that checkout's code", top, in.FromName)
		in.Log.Detailf("next: take it out of %s, and make it anew in the %s", IncludeFile, in.ToName)
	}
	return result.Copied, nil
}

// summarize replaces the many files of a top folder with the folder and their number.
func summarize(names []string) []string {
	const most = 10
	counts := map[string]int{}
	for _, name := range names {
		counts[Top(name)]++
	}
	var summary []string
	for _, name := range names {
		if count := counts[Top(name)]; count > most {
			summary = append(summary, fmt.Sprintf("%s/ (%d files)", Top(name), count))
			counts[Top(name)] = 0
		} else if count > 0 {
			summary = append(summary, name)
		}
	}
	return summary
}
