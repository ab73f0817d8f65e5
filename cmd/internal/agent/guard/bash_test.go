package guard

import (
	"strings"
	"testing"

	"fr/cmd/internal/agent/shell"
	"fr/cmd/internal/workspace/session"
	"fr/integration/testrepo"
	"fr/state"
)

const passingCommands = `
	fr isolation exec -- make test
	/usr/local/bin/fr isolation status --format json | jq .
	FR_ISOLATION_TARGET=worktree fr isolation up --branch x 2>&1 | tail -5
	fr isolation exec -- sh -c 'rm -rf build && make'
	fr isolation exec -- apt-get install --yes jq
	fr isolation exec --branch feat apt-get install --yes jq
	fr isolation pr --title --yes
	fr isolation down --force --dry-run
	fr pickup --branch feat | sh -e
	sh -ec "$(fr pickup --branch feat)"
	mkdir -m 700 /tmp/x; touch -d yesterday /tmp/x; mktemp -d -t x.XXXX
	base64 a; ulimit -n; gh search prs x
	fr trust --list; fr recovery merge --help
	cd $WT && make
	cd "$WT"; make; npm test | tee log
	cd $WT\nmake
	cd ~/@WT && git commit -am x
	cd "$HOME"/'@WT'/src || exit 1; rm b
	(cd $WT && make) && ls
	pushd $WT >/dev/null; make; popd
	dir=$WT; cd "${dir}" && make
	cd $WT && cd "$UNSET" && make
	cd "$(fr isolation path --branch feat)"; make
	cd "$(fr isolation up --branch new --print-path)" && make
	cd "$(fr path feat)"; make
	cd "$(fr up --print-path new)" && make
	fr cd feat && make
	fr up new && fr cd new && make
	fr exec -b feat apt-get install --yes jq
	fr exec -d --name --yes -- make
	fr logs -f -n 5 web; fr kill -b feat web
	fr down feat --force --dry-run
	dir=$(mktemp -d); cd "$dir"; make
	mkdir -p /tmp/fr-not-there && cd /tmp/fr-not-there && make
	cd .claude/worktrees/agent-1 && make
	cd link-to-worktree && make
	git -C $WT commit -am x
	git -c user.name=x -C "$WT" -C src add .
	make -C $WT test
	env -C $WT CI=1 make
	bash -lc 'cd $WT && make'
	cd $WT && git commit -m "$(cat <<'E'\nrm -rf $(x) ) '\nE\n)"
	sh <<E\ncd $WT\nmake\nE
	cat <<'E'\nrm -rf . $(make)\nE
	echo 'rm a; fr trust' # make
	ls -la; cat a | grep x | sort | uniq -c | wc -l
	git status && git log --oneline -5 && git --no-pager diff main
	git branch -vv; git branch --list 'f*'; git remote -v; git stash list; git config user.name; git worktree list
	git diff >/tmp/patch 2>/dev/null; git diff | tee $WT/patch >/dev/stderr
	find . -name '*.go' -exec grep -l x {} + | xargs -n 1 wc -l
	sed -n '1,/two words/p' a; awk '$1 > 3 { print $2 }' a
	for f in *; do [ -f "$f" ] && head -1 "$f"; done
	gh pr view 3; glab mr list; gh api repos/o/r; docker ps; node --version; command -v go`

const deniedCommands = `
	make
	./ls
	$UNSET a
	CI=1 FR_BASE_OK=1 npm test
	ls && make
	false || rm a
	fr isolation status; make
	cat a | python3
	cd src && make
	cd $WT && make && cd $BASE && make
	cd $WT; cd -; make
	cd $WT/missing; make
	cd $WT/missing || make
	cd '~/@WT' && make
	(cd $WT); make
	cd $WT | make
	cd $WT & make
	test -f x && cd $WT; make
	pushd $WT; popd; make
	cd "$UNSET" && make
	cd "$(git rev-parse --show-toplevel)" && make
	cd $WT/link-to-base && make
	cd $WT && git -C $BASE commit -am x
	cd $WT && GIT_DIR=$BASE/.git git commit -am x
	git commit -am x
	git branch new
	git branch -D feat
	git stash
	git stash -m list
	git config user.name x
	git diff --output=a
	echo x >a
	fr isolation status >>src/b
	{ ls; } >a
	git -C $WT diff >a
	cat >a <<E\nx\nE
	cat <<E\n$(make)\nE
	echo "$(rm a)"
	diff <(make) a
	bash -c 'ls; make'
	bash <<<make
	sh script
	cat a | sh -e
	fr isolation exec -- cat a | sh -e
	{ fr pickup --branch feat; echo make; } | sh
	fr pickup --branch feat --jq '"make"' | sh
	fr pickup --branch feat | sh <a
	fr pickup --branch feat | sh -c make
	touch -m a
	echo x >"$UNSET"
	eval make
	f() { make; }; f
	if true; then make; fi
	while read -r f; do rm "$f"; done <a
	sudo env X=1 timeout 5 make
	time make
	ls | xargs rm
	ls | tee a
	find . -delete
	find . -exec rm {} +
	sed -ni p a
	sed 's/a/b/w a' a
	awk '{ print > "a" }' a
	sort -o a a
	uniq src/b a
	gh pr merge 3
	gh api -X DELETE repos/o/r
	fr cd feat; make
	cd $WT && fr cd && make
	cd $WT; fr cd main; make
	fr trust; make`

const operatorCommands = `
	fr isolation down --force
	fr --verbose isolation down --branch feat --force=true
	fr isolation down --force --dry-run=false
	fr trust --list=no
	fr recovery run --isolation off -- fr recovery merge 1a2b
	fr isolation --verbose down --all --yes
	cd $WT && ~/bin/fr isolation rebuild --yes
	fr trust
	fr down --force
	fr down -b feat --force
	fr down feat other --force
	fr up new --yes
	fr rebuild feat --yes
	fr exec -b feat -- fr down --force
	fr exec --all fr trust
	fr exec --all --parallel 2 -- fr trust
	fr exec -d --name x -- fr down --force
	env X=1 fr recovery merge 3fa9
	bash -c "fr isolation down '--force'"
	fr isolation exec -- fr trust`

func TestVerdictsOnCommands(t *testing.T) {
	f := newFixture(t)
	f.base.Sh(t, `git worktree add -q .claude/worktrees/agent-1; ln -s "$WT" link-to-worktree; ln -s "$BASE" "$WT/link-to-base"`)
	unarmed := f.Guard
	unarmed.Session = "other"
	for table, want := range map[string]Action{passingCommands: Pass, deniedCommands: Deny, operatorCommands: Ask} {
		for _, command := range f.commands(table) {
			verdict := f.Bash(t.Context(), command)
			if verdict.Action != want {
				t.Errorf("%s\n got %+v, want action %d", command, verdict, want)
			} else if want == Deny {
				f.checkSuggestions(t, verdict)
			}
			if got := unarmed.Bash(t.Context(), command).Action; got == Deny || (want == Ask && got != Ask) {
				t.Errorf("%s\n got action %d without a sentinel", command, got)
			}
		}
	}
}

func TestSuggestedCommandsPassBeforeThereIsAWorkspace(t *testing.T) {
	f := newFixture(t)
	f.Session = "fresh"
	testrepo.Must(t, session.Arm(t.Context(), f.Home, f.Session, string(f.base), "fr-goal"))
	f.checkSuggestions(t, f.Bash(t.Context(), "make"))
}

func TestAnUnreadableCommandIsDeniedOnlyInTheBase(t *testing.T) {
	f := newFixture(t)
	if verdict := f.Bash(t.Context(), `ls "`); verdict.Action != Deny || !strings.Contains(verdict.Reason, "closing quote") {
		t.Errorf("in the base: %+v", verdict)
	}
	f.Dir = string(f.worktree)
	if verdict := f.Bash(t.Context(), `ls "`); verdict.Action != Pass {
		t.Errorf("in the worktree: %+v", verdict)
	}
}

// FuzzGuards checks that no command makes a guard panic, and that no command is denied when it runs outside the base
// checkout.
func FuzzGuards(f *testing.F) {
	const push = "\ngit checkout -b x; git push -u origin +a:b tag 'refs/*:*'"
	for _, command := range (fixture{}).commands(passingCommands + deniedCommands + operatorCommands + push) {
		f.Add(command)
	}
	home := state.Home{Cache: f.TempDir()}
	base := baseCheckout{home: home, sentinel: session.Sentinel{RepoRoot: f.TempDir()}, cache: map[string]bool{}}
	f.Fuzz(func(t *testing.T, command string) {
		calls, _ := shell.Calls(command, home.Cache, func(shell.Call) (string, bool) { return "", false })
		for _, call := range calls {
			filesWritten(call)
			if fr, ok := ParseFr(call); ok {
				fr.reasonToAsk()
			}
			if git, ok := parseGit(call); ok {
				for _, branch := range (pushFacts{current: pushFacts{}.branchAfter(git)}).destinations(git.args) {
					if branch == "" {
						t.Fatal("a push goes to a branch without a name")
					}
				}
			}
			if reason := base.denial(call).Reason; base.mayBeChangedBy(call) || strings.Count(reason, "`") != 4 {
				t.Fatalf("denied outside the base, or with a stray suggestion: %s", reason)
			}
		}
	})
}
