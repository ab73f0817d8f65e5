package shell

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func predictNothing(Call) (string, bool) { return "", false }

// describe writes each call as "DIR: WORD|WORD", with ? for what is unknown.
func describe(calls []Call) string {
	var lines []string
	for _, call := range calls {
		words, mark := call.Args, map[bool]string{true: "?"}
		if len(words) == 0 {
			words = []Word{{Text: ">"}, call.Output}
		}
		var texts []string
		for _, word := range words {
			texts = append(texts, word.Text+mark[word.Partial])
		}
		lines = append(lines, call.Dir+mark[call.DirUncertain]+": "+strings.Join(texts, "|"))
	}
	return strings.Join(lines, "; ")
}

func TestCalls(t *testing.T) {
	t.Setenv("HOME", "/usr")
	for script, want := range map[string]string{
		`a "b c" 'd$e' f\ g "h\"\i" $'j'`:               `/: a|b c|d$e|f g|h"\i|j`,
		`a ~ ~/b "~" \~ ~root x~`:                       `/: a|/usr|/usr/b|~|~|?|x~`,
		`x=1; a $x ${x}y "$no" z$no${x} ${no:-d}`:       `/: a|1|1y|?|z?|d`,
		`x='b c'; a "$x" $x`:                            `/: a|b c|?`,
		`if t; then x=1; else x=2; fi; a $x`:            `/: t; /: a|?`,
		`cd /usr; a; cd bin; b; cd -; c; cd; d`:         `/usr: a; /usr/bin: b; /usr: c; /usr: d`,
		`cd /nowhere && a || b`:                         `/nowhere: a; /: b; /nowhere: b`,
		`cd /nowhere; a`:                                `/nowhere: a; /: a`,
		`cd /nowhere || exit; a`:                        `/nowhere: a`,
		`mkdir -p /nowhere; cd /nowhere; a`:             `/: mkdir|-p|/nowhere; /nowhere: a`,
		`! cd /nowhere && a`:                            `/: a`,
		`cd "$no" && a && cd /usr && b`:                 `/?: a; /usr: b`,
		`cd /usr/"$no" && a`:                            `/usr?: a`,
		`(cd /usr); a; cd /usr | b; cd /usr & c`:        `/: a; /: b; /: c`,
		`pushd /usr; a; popd; b`:                        `/usr: a; /: b`,
		`cd /usr; x=$(pwd); cd /; a "$x" "$OLDPWD"`:     `/usr: pwd; /: a|/usr|/usr`,
		`a >x 2>&1 >>y <z &>w >&- > >(b)`:               `/: >|x; /: >|y; /: >|w; /: b; /: >|/dev/fd/?; /: a`,
		"a <<E\nb $(c)\nE":                              `/: c; /: a`,
		"a <<'E'\n$(c)\nE":                              `/: a`,
		"sh <<'E'\ncd /usr\na '\\$'\nE\nb":              `/usr: a|\$; /: b`,
		`X=/usr bash -lc 'cd $X; a'; b $X`:              `/usr: a; /: b|?`,
		`sh -c "a; b $no"`:                              `/: a; /: b; /: sh|-c|a; b ?`,
		`eval cd /usr; a`:                               `/usr: a`,
		`sudo -u me env -C /usr X=1 timeout 5 a -b`:     `/usr: a|-b`,
		`git -C /usr -C bin log; git --git-dir=/g x`:    `/usr/bin: git|-C|/usr|-C|bin|log; /g: git|--git-dir=/g|x`,
		`f() { cd /usr; f; }; a; f; b`:                  `/: a; /usr: f; /usr: b`,
		`for i in $(a); do b $i; done`:                  `/: a; /: b|?`,
		`[[ $(a) ]]; (( $(b) )); x=($(c)); : ${y/$(d)}`: `/: a; /: b; /: c; /: d; /: :|?`,
		`case $(a) in x) cd /usr;; esac; b`:             `/: a; /: b; /usr: b`,
	} {
		if calls, err := Calls(script, "/", predictNothing); err != nil || describe(calls) != want {
			t.Errorf("%s\n got %s (%v)\nwant %s", script, describe(calls), err, want)
		}
	}
}

func TestOutsizeScriptsEndWithAnError(t *testing.T) {
	doubling := "f0() { a; }"
	for _, pair := range []string{"10", "21", "32", "43", "54", "65", "76", "87"} {
		doubling += "; f" + pair[:1] + "() { " + strings.Repeat("f"+pair[1:]+"; ", 10) + "}"
	}
	for name, script := range map[string]string{
		"long":       strings.Repeat("a", MaxScript+1),
		"nested":     strings.Repeat("$(", MaxScript/2),
		"arithmetic": "$((" + strings.Repeat("(", MaxScript-3),
		"chained":    strings.Repeat("a&&", MaxScript/4) + "a",
		"wrapped":    strings.Repeat("env ", MaxScript/4-1) + "a",
		"doubling":   doubling + "; f8",
		"recursive":  `x='eval "$x"'; eval "$x"`,
	} {
		if _, err := Calls(script, "/", predictNothing); err == nil {
			t.Errorf("the %s script gave no error", name)
		}
	}
}

func TestOptions(t *testing.T) {
	var args []Word
	for text := range strings.FieldsSeq("-ab -Cx one -C y --to=z --to w two -- -c") {
		args = append(args, Word{Text: text})
	}
	options, operands := AllOptions(args, "-C --to")
	want := []Option{
		{"-a", Word{}}, {"-b", Word{}}, {"-C", Word{Text: "x"}}, {"-C", Word{Text: "y"}},
		{"--to", Word{Text: "z"}}, {"--to", Word{Text: "w"}},
	}
	if !slices.Equal(options, want) || !slices.Equal(Texts(operands), []string{"one", "two", "-c"}) {
		t.Errorf("got %v and %v", options, operands)
	}
}

// FuzzCalls checks that no script panics, and that quoting one for an inner shell changes nothing.
func FuzzCalls(f *testing.F) {
	for _, seed := range []string{
		`cd ~/x && a | b >c`, "sh <<E\n$(a)\nE", `f(){ pushd "${x:-y}"; }; f; popd`, `env -C`, `git -C`, `x= y=(a) eval ''`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		calls, err := Calls(script, "/", predictNothing)
		for _, call := range calls {
			if !filepath.IsAbs(call.Dir) {
				t.Fatalf("%v runs in the relative folder %q", call.Args, call.Dir)
			}
		}
		inner, innerErr := CallsOf([]Word{{Text: "bash"}, {Text: "-c"}, {Text: "--"}, {Text: script}}, "/", predictNothing)
		if err == nil && innerErr == nil && describe(inner) != describe(calls) {
			t.Fatalf("alone: %s\nunder bash -c: %s", describe(calls), describe(inner))
		}
	})
}
