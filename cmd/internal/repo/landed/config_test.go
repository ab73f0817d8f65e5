package landed_test

import (
	"os"
	"path/filepath"
	"testing"

	"fr/cmd/internal/repo/landed"
)

// hostileConfig would make every merge clean and every file look the same.
const hostileConfig = `
[merge]
	default = keep
	renames = false
	renormalize = true
[merge "keep"]
	driver = true
[diff]
	noprefix = true
	renames = false
	renameLimit = 1
	algorithm = patience
	ignoreSubmodules = all
	external = true
	orderFile = /nonexistent
[diff "blank"]
	textconv = true
[core]
	abbrev = 4
	quotePath = true
	bigFileThreshold = 1
[color]
	ui = always
[log]
	showSignature = true
	decorate = full
	date = relative
[format]
	pretty = oneline
[i18n]
	logOutputEncoding = UTF-16
`

const hostileAttributes = "* merge=keep diff=blank\n"

// misconfigure also grafts topic onto main, to look merged.
func (f fixture) misconfigure(t *testing.T) {
	t.Helper()
	f.forget(t)
	shell(t, f.repo.Git.CommonDir, `mkdir -p info; echo $(git rev-parse main topic) >info/grafts
		printf %s '`+hostileConfig+`' >>config; printf %s '`+hostileAttributes+`' >info/attributes`)
}

func TestSettingsOutsideTheConfigFileChangeNothing(t *testing.T) {
	merged := build(t, `edit a 5 five; on main; edit a 10 ten; move a c; squash`)
	unmerged := build(t, `write .gitattributes '* merge=union'; forward; on topic; edit a 5 five; on main; edit a 5 V`)
	yes, no := merged.question(t), unmerged.question(t)
	shell(t, unmerged.dir, `git replace --graft main topic`)

	home := t.TempDir()
	shell(t, home, `mkdir git; printf %s '`+hostileConfig+`' >git/config; printf %s '`+hostileAttributes+`' >git/attributes`)
	for name, value := range map[string]string{
		"XDG_CONFIG_HOME": home, "GIT_CONFIG_GLOBAL": filepath.Join(home, "git", "config"),
		"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "merge.default", "GIT_CONFIG_VALUE_0": "binary",
		"GIT_CONFIG_PARAMETERS": "'merge.default=keep' 'merge.keep.driver=true'",
		"GIT_DIR":               home, "GIT_OBJECT_DIRECTORY": home, "GIT_GLOB_PATHSPECS": "1",
	} {
		t.Setenv(name, value)
	}
	merged.expect(t, yes, landedAs(landed.Content))
	unmerged.expect(t, no, missing("a"))
}

func TestCheckLeavesNothingBehind(t *testing.T) {
	f := build(t, `edit a 5 five; on main; edit a 10 ten; squash`)
	const listing = `find . -type f -exec cksum {} + | sort`
	before := shell(t, f.dir, listing)
	t.Setenv("TMPDIR", os.DevNull) // no temporary file can be made
	f.expect(t, f.question(t), landedAs(landed.Content))
	if after := shell(t, f.dir, listing); after != before {
		t.Errorf("the repository changed from\n%s\nto\n%s", before, after)
	}
}
