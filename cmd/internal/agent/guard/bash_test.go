package guard

import (
	"path/filepath"
	"strings"
	"testing"

	"fr/cmd/internal/agent/shell"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/workspace"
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
	fr trust --list; fr recovery merge --help; fr network log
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
	gh pr view 3; glab mr list; gh api repos/o/r; docker ps; node --version; command -v go
	git fetch; git fetch --all --prune; git fetch -q --depth 1 origin main; git remote -v update --prune
	git fetch git@host:o/r.git +refs/heads/*:refs/remotes/r/* v1:refs/tags/v1 tag v2; git -c http.proxy=x fetch --unshallow
	fr recovery run -- make; fr recovery run --interactive --isolation auto -- make; fr recovery run --autonomy ask -c -- make
	fr recovery run --isolation off -- git log; fr recovery run --isolation off --repo $WT -- make
	fr recovery run --isolation off --help -- make; fr recovery run --profile dev -- rm $BASE/a
	FR_AUTONOMY=yolo fr recovery run -- make
	fr exec -- cp $BASE/a .; fr exec --repo $BASE -- make; fr exec --workdir src -- rm ../a`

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
	fr trust; make
	git pull
	git fetch origin main:main
	git fetch origin '+refs/heads/*:refs/heads/*'
	git fetch origin "$UNSET"
	git fetch --refmap 'refs/heads/*:refs/heads/*' origin main
	git fetch -fu origin
	git fetch --update-head origin
	git fetch --upload-pack=make .
	git fetch --set-upstream origin main
	git -c remote.origin.fetch=main:main remote update
	fr recovery run --isolation off -- make
	fr recovery run --isolation="$UNSET" make
	fr recovery run --interactive -- make
	fr recovery run --autonomy conservative -- make
	FR_AUTONOMY=ask fr recovery run -- make
	export FR_AUTONOMY="ask"; fr recovery run -- make
	cd $WT && fr recovery run --isolation off --repo $BASE/src -- make
	cd $WT && fr recovery run --isolation off -- rm $BASE/a
	fr recovery run -- sed -i s/a/b/ $BASE/a
	fr exec -- rm $BASE/a
	fr exec --all -- touch link-to-base/a
	fr exec -b not-yet -- rm $BASE/a
	fr exec --workdir $BASE -- make
	fr exec -- sh -c 'cd $BASE && make'
	fr exec -- fr recovery run --isolation off --repo $BASE -- make`

// passingElsewhere and deniedElsewhere run in the worktree. $B is a guarded base checkout, and $R is a relative path to it.
const passingElsewhere = `
	cat $B/a; diff $B/a a; grep -r x $B; git -C $B log; git -C $B fetch; cd $B && ls
	cp $B/a .; cp -r $B/src $R/a src; cp -t src $B/a; install -m 644 $B/a a; rsync -a --exclude x $B/ copy/; scp $B/a host:$B
	ln -s $B/a here; ln -s $B/a; ln -sf $B/a file-link; ln -sfn $B/src dir-link
	rm file-link; rm -rf dir-link; mv dir-link old; unlink file-link; rm -f *-link; sed -i s/a/b/ src/*
	echo $B; git commit -m "$B/a is wrong"; gh pr create --body $B/a; notify "see $B/a"
	sed -n p $B/a; sed -i "$B/d" a; sed -i -e "s|$B|.|" a; awk '{ print > "out" }' $B/a; sort -o out $B/a
	dd if=$B/a of=a; tar czf x.tgz -C $B .; tar -xf $B/x.tar; unzip $B/x.zip -d out; zip -r x.zip $B; gzip -dc $B/a.gz
	find $B -name a -exec cp {} . ';'; find . -newer $B/a -delete
	git apply $B/p; git clone $B /tmp/fr-copy; git pull $B main; git worktree add $B/.claude/worktrees/new
	source $B/env; . $B/env; bash $B/x.sh; python3 -u $B/x.py a; $B/bin/tool a; make -f $B/Makefile
	cc -I$B/src -L $B/lib a.c; pip install -r $B/r.txt; curl -T $B/a -o out url; patch -i $B/p
	docker run --env-file $B/env -v $B/src:/src:ro image; chmod --reference $B/a a
	touch $B-copy "$B$UNSET"; rm -rf "$UNSET" $B/../"$UNSET" $B/.claude/worktrees/"$UNSET"; tool $B/..
	fr up x --repo $B; fr exec --repo $B -- make
	touch $FREE/a; cd $FREE && make`

const deniedElsewhere = `
	cd $B && make
	git -C $B/src commit -am x
	echo x >$B/a
	echo x >>$B/.git/config
	echo x >file-link
	ls | tee $R/new
	sed -i s/a/b/ a $B/a
	sed -Ei.bak -e s/a/b/ dir-link/b
	gawk -i inplace 1 $B/a
	perl -pi -e s/a/b/ $B/a
	rm $B/*.o
	rm -rf $B*
	sed -i s/a/b/ src/.e*
	rm -rf dir-link/
	rm "$B/$UNSET"
	mv $B/a .
	mv a $B
	mv a dir-link
	cp a $B/src
	cp a file-link
	cp -t $B a
	cp $B/a{,.bak}
	cp -r "backup/$NAME" $B/..
	install -m 755 a $B/bin/a
	install -d $B/new other
	ln -s a $B/link
	ln -sf a dir-link
	rsync -a src/ $B/src --exclude x
	rsync --remove-source-files $B/a .
	dd if=a of=$B/a
	tar xzf x.tgz -C $B
	tar -cf $B/x.tar .
	unzip x.zip -d $B
	zip $B/x.zip a
	gzip $B/a
	sort -o $B/a a
	curl -sSLo $B/a url
	./configure --prefix=$B
	make install DESTDIR=$B/out
	go build -o $B/x
	cc -o$B/x a.c
	docker run -v $B:/src image
	chmod +x $B/a
	python3 x.py $B/a
	python3 -m black $B/a
	find $B -name '*.o' -delete
	find -L $B -exec sed -i s/a/b/ {} +
	find . -exec cp {} $B ';'
	find . -fprint $B/list
	git diff --output=$B/p
	git clone url $B/vendor
	git worktree add -b x $B/x
	git push $B HEAD:x
	gh run download 1 -D $B
	fr recovery run --isolation off --repo $B -- make`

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
	fr network allow -b feat example.com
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

func TestAnUndoOfAnotherWorkspaceIsAskedAbout(t *testing.T) {
	f := newFixture(t)
	p, err := f.Open(t.Context(), string(f.base))
	testrepo.Must(t, err)
	other, err := workspace.Up(t.Context(), p, workspace.Request{Request: branch.Request{Branch: "other"}})
	testrepo.Must(t, err)
	t.Setenv("OTHER", other.Record.Worktree)
	f.Dir = string(f.worktree)
	for _, f.Session = range []string{"s", "unbound"} {
		for command, want := range map[string]Action{
			`fr undo`: Pass, `fr undo 3`: Pass, `fr undo 3 -b feat`: Pass, `fr undo -b other --help`: Pass, `fr checkpoint other`: Pass,
			`fr undo -b other`: Ask, `fr undo 3 --branch=other`: Ask, `cd $OTHER && fr undo`: Ask, `fr undo -b "$(cat name)"`: Ask,
			`fr exec -b other -- fr undo`: Ask,
		} {
			if verdict := f.Bash(t.Context(), command); verdict.Action != want {
				t.Errorf("%s in session %s\n got %+v, want action %d", command, f.Session, verdict, want)
			}
		}
	}
}

func TestCommandsThatNameABase(t *testing.T) {
	f := newFixture(t)
	f.Dir = string(f.worktree)
	other := testrepo.New(t)
	other.Sh(t, `mkdir .fr src; touch .fr/profiles.yaml`)
	f.base.Sh(t, `rm -r .fr`) // the session's own is guarded even so
	t.Setenv("FREE", string(testrepo.New(t)))
	for _, base := range []testrepo.Dir{f.base, other} {
		relative, err := filepath.Rel(f.Dir, string(base))
		testrepo.Must(t, err)
		t.Setenv("B", string(base))
		t.Setenv("R", relative)
		t.Setenv("NAME", filepath.Base(relative))
		f.worktree.Sh(t, `ln -sfn "$B/a" file-link; ln -sfn "$B/src" dir-link; ln -sfn "$B/a" src/.env`)
		for _, command := range f.commands(passingElsewhere) {
			if verdict := f.Bash(t.Context(), command); verdict.Action != Pass {
				t.Errorf("%s\n got %+v", command, verdict)
			}
		}
		for _, command := range f.commands(deniedElsewhere) {
			verdict := f.Bash(t.Context(), command)
			_, next, denied := strings.Cut(verdict.Reason, "the base checkout "+string(base)+". ")
			if !denied || strings.Contains(next, f.Dir) != (base == f.base) {
				t.Errorf("%s\n got %+v", command, verdict)
			}
			f.checkSuggestions(t, verdict)
		}
	}
}

func TestAFolderThatContainsTheBaseIsGuardedAsAWhole(t *testing.T) {
	f := newFixture(t)
	f.Dir = filepath.Dir(string(f.base))
	for command, want := range map[string]Action{
		`rm -rf $PWD`: Deny, `mv $PWD /tmp/x`: Deny, `chmod -R a+w .`: Deny, `find -name x -delete`: Deny,
		`rsync -a --delete /tmp/x/ .`: Deny,
		`rm -rf x`:                    Pass, `mv x .`: Pass, `chmod a+w .`: Pass, `find -name x`: Pass, `rsync -a /tmp/x/ .`: Pass,
	} {
		if verdict := f.Bash(t.Context(), command); verdict.Action != want {
			t.Errorf("%s\n got %+v, want action %d", command, verdict, want)
		}
	}
}

func TestACommandInAContainerIsNotJudgedByItsPaths(t *testing.T) {
	f := newFixture(t)
	store := state.StoreIn(filepath.Join(string(f.base), ".git"))
	_, err := store.Update(t.Context(), "feat", func(r *state.Record) { r.Target, r.Profile = state.ModeDevcontainer, "dev" })
	testrepo.Must(t, err)
	if verdict := f.Bash(t.Context(), `fr exec -- rm $BASE/a`); verdict.Action != Pass {
		t.Errorf("got %+v", verdict)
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

// FuzzGuards checks that no command makes a guard panic, and that no command is denied for where it runs when that is
// outside a base checkout.
func FuzzGuards(f *testing.F) {
	const push = "\ngit checkout -b x; git push -u origin +a:b tag 'refs/*:*'"
	const tables = passingCommands + deniedCommands + operatorCommands + passingElsewhere + deniedElsewhere
	for _, command := range (fixture{}).commands(tables + push) {
		f.Add(command)
	}
	home := state.Home{Cache: f.TempDir()}
	base := newBases(home, session.Sentinel{RepoRoot: f.TempDir()})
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
			write, found := base.writeBy(call)
			if reason := base.denial(baseWrite{call: call}, "").Reason; (found && !write.named) || strings.Count(reason, "`") != 4 {
				t.Fatalf("denied outside the base, or with a stray suggestion: %s", reason)
			}
		}
	})
}
