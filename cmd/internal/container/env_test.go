package container

import (
	"slices"
	"strings"
	"testing"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/profile/secrets"
	"fr/devc"
	"fr/integration/testrepo"
	"fr/runner"
)

func TestRedact(t *testing.T) {
	values := secrets.Values{"LONG": "12345678", "SHORT": "abcd", "TINY": "xyz", "EMPTY": ""}
	for text, want := range map[string]envValue{
		"":                    {},
		"plain":               {{Text: "plain"}},
		"12345678":            {{Secret: "LONG"}},
		"a12345678b12345678c": {{Text: "a"}, {Secret: "LONG"}, {Text: "b"}, {Secret: "LONG"}, {Text: "c"}},
		"abcd":                {{Secret: "SHORT"}},
		"/abcd/bin":           {{Text: "/abcd/bin"}},
		"xyz":                 {{Text: "xyz"}},
	} {
		got := redact(text, values)
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
		if back, _ := got.expand(values); back != text {
			t.Errorf("%q expands to %q", text, back)
		}
	}
}

func TestRemoteEnvIsExpandedForEachCommand(t *testing.T) {
	vars := profile.Variables{LocalFolder: "/host/work", ContainerFolder: "/src"}
	own := runner.Environ{"PATH=/bin", "EMPTY=", "URL=db://old-secret@db"}
	for text, want := range map[string]struct {
		value  string
		public bool
	}{
		"${containerWorkspaceFolder}/bin:${containerEnv:PATH}": {"/src/bin:/bin", true},

		"${containerEnv:MISSING:default}":   {"default", true},
		"${containerEnv:EMPTY:default}":     {"", true},
		"${unknown:A}":                      {"${unknown:A}", true},
		"${containerEnv:URL}":               {"db://new-secret@db", false},
		"key=old-secret":                    {"key=new-secret", false},
		"<${localEnv:FR_TEST_HOST}>":        {"<new>", false},
		"${localEnv:FR_TEST_UNSET:default}": {"default", false},
	} {
		t.Setenv("FR_TEST_HOST", "old")
		stored := remoteEnvValue(text, vars, own, secrets.Values{"KEY": "old-secret"})
		t.Setenv("FR_TEST_HOST", "new")
		if value, public := stored.expand(secrets.Values{"KEY": "new-secret"}); value != want.value || public != want.public {
			t.Errorf("%s: got %q, public %v; want %+v", text, value, public, want)
		}
	}
}

func TestSetEnv(t *testing.T) {
	for name, c := range map[string]struct {
		state               containerState
		file                string
		extra               []string
		env, private, unset string
	}{
		"only plain text is public": {
			state: containerState{Env: map[string]envValue{"A": {{Text: "a"}}, "URL": {{Text: "db:"}, {Secret: "KEY"}}}},
			file:  "KEY=k", env: "A=a", private: "URL=db:k KEY=k",
		},
		"a secret overrides remoteEnv": {
			state: containerState{Env: map[string]envValue{"KEY": {{Host: "FR_TEST_UNSET", Text: "remote"}}}},
			file:  "KEY=k", private: "KEY=k",
		},
		"extra overrides a secret":     {file: "KEY=k", extra: []string{"KEY=extra"}, private: "KEY=extra"},
		"a name that no shell can set": {extra: []string{"a.b=c"}, env: "a.b=c"},
		"a null in remoteEnv": {
			state: containerState{Unset: []string{"A", "B"}}, extra: []string{"B="}, private: "B=", unset: "A",
		},
		"a secret removed from its file": {
			state: containerState{ContainerSecrets: []string{"GONE", "KEY", "REMOTE"}, Env: map[string]envValue{"REMOTE": {{Text: "r"}}}},
			file:  "KEY=k", env: "REMOTE=r", private: "KEY=k", unset: "GONE",
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := testrepo.Dir(t.TempDir())
			dir.Write(t, "dev.env", c.file+"\n")
			c.state.SecretFiles = []string{dir.Path("dev.env")}
			var exec devc.Exec
			testrepo.Must(t, c.state.setEnv(&exec, c.extra))
			got := []string{strings.Join(exec.Env, " "), strings.Join(exec.Private, " "), strings.Join(exec.Unset, " ")}
			if want := []string{c.env, c.private, c.unset}; !slices.Equal(got, want) {
				t.Errorf("Env, Private and Unset are %q, want %q", got, want)
			}
		})
	}
}
