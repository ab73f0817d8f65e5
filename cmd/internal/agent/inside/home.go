package inside

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/ui"
	"fr/state/safefs"
)

// This file fills the harness's home in the container. The container can plant links there, so the host only lays the files out in a
// read-only folder, and a script in the container copies them.

// gift is a file or folder of the user's, and its name in that home. A later one of the same name adds to a folder, or replaces a file.
type gift struct{ from, to string }

func giftsIn(folder string, names ...string) (gifts []gift) {
	for _, name := range names {
		gifts = append(gifts, gift{filepath.Join(folder, name), name})
	}
	return gifts
}

// briefing follows the user's own instructions.
const briefing = `

# Where you are

You run in a container, in a git worktree of your own. Commit your work on the current branch. You can't push or open a pull request:
the operator reviews the branch, and publishes it. The network is closed but for a list of hosts. If a host that you need is denied,
name it in your answer, so that the operator can run ` + "`fr network allow HOST`" + `.
`

// homeScript takes the home, the folder with the files, the pattern of a conversation, and ripgrep. It prints whether there is one.
const homeScript = `set -e
given=$2 rg=$4
mkdir -p "$1"
cd "$1"
[ ! -f .fr-given ] || while IFS= read -r name; do rm -f "$name"; rmdir -p "${name%/*}" 2>/dev/null || true; done <.fr-given
(cd "$given/gifts" && find . -type f) >.fr-given
cp -Rf "$given/gifts/." .
for seed in "$given"/seeds/* "$given"/seeds/.[!.]*; do
	[ ! -e "$seed" ] || [ -s "${seed##*/}" ] || cp -f "$seed" .
done
for conversation in $3; do
	[ ! -e "$conversation" ] || echo conversation
	break
done
`

// fillHome reports whether the home has a conversation to resume.
func (r run) fillHome(ctx context.Context) (bool, error) {
	folder := filepath.Join(r.folders.Given.OnHost, r.id)
	defer func() { _ = os.RemoveAll(folder) }()
	g := giver{account: r.user, folder: folder}
	for _, gift := range r.kit.gifts() {
		g.give(gift.from, filepath.Join("gifts", gift.to), nil)
	}
	if len(g.leftOut) > 0 {
		r.Project.Log.Warnf("%s does not get %s", r.name, ui.ShortList(g.leftOut))
	}
	instructions := filepath.Join("gifts", r.kit.instructions)
	own, _ := os.ReadFile(filepath.Join(folder, instructions)) // the user may have none
	err := shareContent(strings.NewReader(string(own)+briefing), folder, instructions, 0o644)
	if r.kit.seeds != nil {
		for name, content := range r.kit.seeds(r.root) {
			err = errors.Join(err, shareContent(strings.NewReader(content), folder, filepath.Join("seeds", name), 0o644))
		}
	}
	ripgrep, findErr := r.findRipgrep(ctx)
	if err := errors.Join(err, findErr, r.box.GiveAgentHome(ctx)); err != nil {
		return false, err
	}
	said, err := r.box.SlowScript(ctx, homeScript+r.kit.setUp, r.home, path.Join(r.folders.Given.Inside, r.id), r.kit.history, ripgrep)
	return said != "", err
}

// findRipgrep returns the path in the container of the host's rg, if the harness needs one and the image has none.
func (r run) findRipgrep(ctx context.Context) (string, error) {
	if !r.kit.needsRipgrep {
		return "", nil
	} else if found, err := r.inImage(ctx, "rg"); found || err != nil {
		return "", err
	}
	program, reason, err := r.fromHost(ctx, "rg", nil, nil)
	if program == "" && err == nil {
		r.Project.Log.Warnf("%s's search and skill tools need ripgrep, but the image has none, and %s", r.name, reason)
	}
	return program, err
}

// giver copies the user's files, through the links that lead to their dotfiles.
type giver struct {
	account
	folder  string
	size    int
	leftOut []string
}

// give copies a file or a folder. above has the real paths of the folders that it is in.
func (g *giver) give(from, to string, above []string) {
	const largestFile, largestTotal = 16 << 20, 256 << 20
	info, err := os.Stat(from)
	name, inSkills := filepath.Base(from), filepath.Base(filepath.Dir(to)) == "skills"
	switch resolved := safefs.RealPath(from); {
	case safefs.IsAbsent(err) || slices.Contains(above, resolved) || name == ".git":
	case inSkills && (strings.HasPrefix(name, "fr-") || name == ".system"): // fr's own are for the host, and Codex writes its own
	case err != nil:
	case info.IsDir():
		var entries []os.DirEntry
		entries, err = os.ReadDir(from)
		for _, entry := range entries {
			g.give(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()), append(above, resolved))
		}
	case g.size > largestTotal:
		err = fmt.Errorf("the limit of %s is reached", ui.Bytes(largestTotal))
	default:
		var content []byte
		if content, err = safefs.ReadFile(from, largestFile); g.holdsKey(string(content)) || strings.HasPrefix(name, ".env") {
			err = errors.New("it holds a secret")
		} else if g.size += len(content); err == nil {
			err = share(from, g.folder, to)
		}
	}
	if err != nil && !safefs.IsAbsent(err) {
		g.leftOut = append(g.leftOut, fmt.Sprintf("%s (%s)", from, ui.OneLine(err)))
	}
}
