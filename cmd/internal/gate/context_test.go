package gate

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"testing"

	"fr/cmd/internal/gate/policy"
	"fr/cmd/internal/gate/prepare"
	"fr/cmd/internal/refusal"
)

const cleanYAML = `repo:
  gitBranch: feat/x
  gitStatus: dirty
signals:
  workflowProfile: strict
notes:
  - "dirty-expected: 🚧"
workspaceIsolation:
  hydrationStatus: not_required
  baselineExitCode: 2
  sandboxPolicyStatus: allowed
`

const cleanJSON = `{
	"repo": {"gitBranch": "feat\/x", "gitStatus": "dirty"},
	"signals": {"workflowProfile": "strict", "phaseBased": false},
	"notes": ["dirty-expected: \ud83d\udea7"],
	"workspaceIsolation": {"hydrationStatus": "not_required", "baselineExitCode": 2, "sandboxPolicyStatus": "allowed",
		"baselineCommand": null}
}`

func yamlWith(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanYAML) }

var spellings = map[string]string{
	"YAML":              cleanYAML,
	"JSON":              cleanJSON,
	"BOM and CRLF":      "\ufeff" + yamlWith("\n", "\r\n"),
	"comments":          "# top\n\n" + yamlWith("\n", "  # why\n"),
	"JSON comments":     "// top\n/* more */" + strings.Replace(cleanJSON, "null}", "null,}, // why", 1) + " // end",
	"document markers":  "---\n" + cleanYAML + "---\n",
	"a wrapper":         "analysisContext:\n  " + yamlWith("\n", "\n  "),
	"a JSON wrapper":    `{"analysisContext": ` + cleanJSON + `, "other": 1}`,
	"half in a wrapper": yamlWith("signals:\n", "analysisContext:\n signals:\n"),
	"a quoted number":   yamlWith("2", `" 2 "`),
	"a pasted space":    yamlWith(": strict", ":\u00a0strict"),
	"a float":           yamlWith("2", "2.0"),
	"letter case": yamlWith("signals", "Signals", "workflowProfile", "workflow_profile",
		"strict", `" STRICT "`, "not_required", "Not Required"),
	"a dotted key":     yamlWith("signals:\n  ", "signals."),
	"an unquoted note": yamlWith(`"`, ""),
	"a single note":    yamlWith("notes:\n  -", "notes:"),
	"a block of notes": yamlWith("notes:\n  -", "notes: |\n ", `"`, ""),
	"a merge":          "usual: &usual {workflowProfile: strict}\n" + yamlWith("workflowProfile: strict", "<<: *usual"),
	"an override":      "usual: &usual {workflowProfile: standard}\n" + yamlWith("signals:", "signals:\n  <<: *usual"),
	"others' keys":     cleanYAML + "artifacts: {activePhaseDocPath: '', plans: [a]}\nrequest: {signals: none}\n",
	"flow style": `{repo: {gitBranch: feat/x, gitStatus: dirty}, signals: {workflowProfile: strict}, notes: ['dirty-expected: 🚧'],
		workspaceIsolation: {hydrationStatus: not_required, baselineExitCode: 2, sandboxPolicyStatus: allowed}}`,
}

func TestEverySpellingGivesTheSameContext(t *testing.T) {
	want := Context{
		Strict: true, Branch: "feat/x", Status: Dirty, Notes: []string{"dirty-expected: 🚧"},
		Evidence: Evidence{HydrationStatus: prepare.NotRequired, BaselineExitCode: new(2), SandboxPolicyStatus: policy.Allowed},
	}
	for name, text := range spellings {
		if got, err := readContext(t, []byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestWhatMakesARunPhaseBased(t *testing.T) {
	for text, want := range map[string]bool{
		"signals: {phaseBased: true}":                       true,
		"signals: {phaseAttemptMode: 'True'}":               true,
		"signals: {phaseLoopInSession: yes}":                true,
		"signals: {phasePlanDetected: 1, phaseBased: no}":   true,
		"artifacts: {activePhaseDocPath: docs/phase-2.md}":  true,
		"artifacts: {activePhaseDocPath: null}":             false,
		"signals: {phaseBased: 'false', workflowProfile: }": false,
		"{}": false,
	} {
		if got, err := readContext(t, []byte(text)); err != nil || got.PhaseBased != want || got.Strict {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}

func TestAnEmptyExitCodeIsNotZero(t *testing.T) {
	for _, value := range []string{"", "null", "~", `""`} {
		if got, err := readContext(t, []byte(yamlWith("2", value))); err != nil || got.Evidence.BaselineExitCode != nil {
			t.Errorf("%q: got %+v, %v", value, got, err)
		}
	}
}

var mistakes = map[string]string{
	"":                                     "it is empty",
	"# nothing\n":                          "it is empty",
	"just words":                           "line 1: the context must be `key: value` pairs",
	"```yaml\na: 1\n```\n":                 "line 1: it is a Markdown fence",
	"a: 1\nb: *c\nd: 2\n":                  "line 2: unknown anchor",
	"a: 1\nb: \x1b[0m":                     "line 2: control characters",
	"[1]":                                  "line 1: the context must be",
	"a: 1\nb: [\n":                         "line 2: did not find",
	"a:\n\tb: 1\n":                         "line 2: it is indented with a tab",
	"a: 1\n\xff: 2\n":                      "line 2: it is not UTF-8",
	"a: 1\n---\nb: 2\n":                    "line 2: a second document",
	"signals:\nworkflowProfile: x\n":       "line 2: workflowProfile belongs under signals",
	"signals:\n  workflowProfile:strict\n": "line 2: signals must be `key: value` pairs",
	"signal:\n  workflowProfile: strict":   "line 2: workflowProfile belongs under signals",
	`{"context": {"signals": {"phaseBased": true}}}`:    "line 1: phaseBased belongs under signals",
	"activePhaseDocPath: plan.md":                       "line 1: activePhaseDocPath belongs under artifacts",
	"signals: {workflowProfile:strict}":                 "line 1: a space is missing",
	"signals: {workflowProfile: [strict]}":              "line 1: signals.workflowProfile must be a single value",
	"signals: {phaseBased: maybe}":                      "must be true or false",
	"&top\nanalysisContext: *top\n":                     "analysisContext is given twice",
	"{\n\"signals\": {\"workflowProfile\" \"strict\"}}": "line 2: invalid character",
	"{\n\"signals\": {workflowProfile:\"strict\"}}":     "line 2: invalid",
	"{\"signals\": {\n":                                 "line 1: parsing",
	"{\"signals\":\n{\"workflowProfile\": 7}}":          `line 2: signals.workflowProfile is "7"`,
	cleanYAML + "Signals: {}\n":                         "line 12: signals is given twice, first on line 4",
	cleanYAML + "repo.gitStatus: clean\n":               "line 12: repo.gitStatus is given twice",
	yamlWith("2", "false"):                              "line 10: workspaceIsolation.baselineExitCode",
	yamlWith("2", "0.5"):                                "must be a whole number",
	yamlWith("allowed", "fine"):                         "line 11: workspaceIsolation.sandboxPolicyStatus",
	yamlWith("gitStatus: dirty", "gitStatus: M a"):      "must be one of clean, dirty",
}

func TestMistakesNameLineAndCause(t *testing.T) {
	for text, want := range mistakes {
		if _, err := readContext(t, []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestHugeContextsAreRefused(t *testing.T) {
	for want, text := range map[string]string{
		"larger than the limit": cleanYAML + strings.Repeat("#", maxContext),
		"nested":                `{"a":` + strings.Repeat("[", maxContext-10),
	} {
		if _, err := readContext(t, []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want %q", err, want)
		}
	}
}

// Any input is either refused or gets a verdict, and the evidence in the printed patch reads back unchanged.
func FuzzContext(f *testing.F) {
	for _, text := range spellings {
		f.Add([]byte(text))
	}
	for text := range mistakes {
		f.Add([]byte(text))
	}
	f.Add([]byte(cleanYAML + "  prepareArtifact: a.json\n  baselineCommand: make test\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		given, err := readContext(t, data)
		if _, refused := errors.AsType[*refusal.Error](err); refused {
			return
		} else if err != nil {
			t.Fatalf("not a refusal: %v", err)
		}
		patch := decide(facts{Request: Request{Context: given}}).patch()
		var printed bytes.Buffer
		if err := patch.WriteYAML(&printed); err != nil {
			t.Fatal(err)
		}
		again, err := readContext(t, printed.Bytes())
		if err != nil || (patch.Evidence != nil && !reflect.DeepEqual(again.Evidence, *patch.Evidence)) {
			t.Fatalf("%s\nreads back as %+v, %v", &printed, again, err)
		}
	})
}

func readContext(t *testing.T, data []byte) (Context, error) {
	return ReadContext(t.Context(), "-", bytes.NewReader(data))
}
