package approval

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/gitops"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

const (
	profileFile = ".devcontainer.json"
	stackFile   = "compose.yaml"
)

// files maps names to contents. The content "-> TARGET" makes a link, and gone removes the file.
type files map[string]string

const gone = "(gone)"

func (f files) writeTo(t testing.TB, root string) {
	t.Helper()
	for name, text := range f {
		file := filepath.Join(root, name)
		err := errors.Join(os.RemoveAll(file), os.MkdirAll(filepath.Dir(file), 0o700))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			err = errors.Join(err, os.Symlink(target, file))
		} else if text != gone {
			err = errors.Join(err, os.WriteFile(file, []byte(text), 0o600))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func (f files) and(name, text string) files {
	f[name] = text
	return f
}

func image(members string) files {
	return files{profileFile: `{"image": "i", ` + members + `}`}
}

func initializing(command string) files {
	return image(`"initializeCommand": `+command).and(".env.example", "A=1\n").and("tools/init.sh", "true\n")
}

func dockerfile(members string) files {
	return files{profileFile: `{"build": {"dockerfile": "Dockerfile", ` + members + `}}`, "Dockerfile": "FROM i\n"}
}

func stack(members string) files {
	return files{
		profileFile: `{"dockerComposeFile": "compose.yaml", "service": "app"}`,
		stackFile:   "services:\n  app: {image: i, " + members + "}\n",
	}
}

func surveyOf(t *testing.T, root string) Reach {
	t.Helper()
	found, err := profile.Resolve(t.Context(), profile.InFolder(root), profile.Source{}, profile.Plain)
	if err != nil {
		t.Fatal(err)
	}
	return Survey(t.Context(), found)
}

// checkouts makes a base checkout with no origin, and a worktree's copy of what it tracks.
func checkouts(t *testing.T, tracked files) (approval Approval, base, worktree string) {
	t.Helper()
	base, worktree = safefs.RealPath(t.TempDir()), safefs.RealPath(t.TempDir())
	t.Setenv("HOME", t.TempDir())
	tracked.writeTo(t, base)
	tracked.writeTo(t, worktree)
	for _, args := range [][]string{{"init"}, {"add", "--force", "."}} {
		if _, err := runner.Capture(t.Context(), runner.Command{Name: "git", Args: args, Dir: base, Env: gitops.Environ()}); err != nil {
			t.Fatal(err)
		}
	}
	operator := repo.Operator{Home: state.Home{Cache: t.TempDir(), Config: t.TempDir()}, Log: ui.New(io.Discard, false)}
	opened, err := operator.Open(t.Context(), base)
	if err != nil {
		t.Fatal(err)
	}
	return Approval{Project: opened, Profile: profile.Plain}, base, worktree
}

// expectRefusal expects a refusal that contains shown, or no error if shown is "".
func expectRefusal(t *testing.T, err error, code refusal.Code, shown string) {
	t.Helper()
	refused, _ := errors.AsType[*refusal.Error](err)
	if shown == "" && err != nil {
		t.Errorf("refused: %v", err)
	} else if shown != "" && (refused == nil || refused.Code != code || !strings.Contains(refused.Error(), shown)) {
		t.Errorf("got %v, want %s with %q", err, code, shown)
	}
}

func TestWhatNeedsApproval(t *testing.T) {
	script, dotenv := files{"tools/init.sh": "changed\n"}, files{".env": "A=2\n"}
	feature := func(text string) files { return files{"b/devcontainer-feature.json": text} }
	for name, c := range map[string]struct {
		// tracked is in both checkouts, untracked in the base, and changed in the worktree.
		tracked, untracked, changed files
		shown                       string
	}{
		"contained settings": {
			tracked: image(""), changed: image(`"postCreateCommand": "x", "containerEnv": {"A": "b"}, "privileged": false`),
		},
		"another layout":  {tracked: image(`"runArgs": ["--init"]`), changed: image("// why\n\"runArgs\": [ \"--\\u0069nit\", ]")},
		"editor settings": {tracked: image(""), changed: image(`"customizations": {"a": "${env:A}"}`)},
		"host command":    {tracked: image(""), changed: initializing(`"true"`), shown: "+ initializeCommand"},
		"mount":           {tracked: image(""), changed: image(`"mounts": ["source=/a,target=/a,type=bind"]`), shown: "+ mounts"},
		"workspace mount": {
			tracked: image(""), changed: image(`"workspaceMount": "source=/a,target=/a,type=bind"`), shown: "+ workspaceMount",
		},
		"privilege":          {tracked: image(""), changed: image(`"privileged": true`), shown: "+ privileged"},
		"restriction lifted": {tracked: image(`"runArgs": ["--network=none"]`), changed: image(""), shown: "- runArgs"},

		"variable": {tracked: image(""), changed: image(`"remoteEnv": {"A": "${localEnv:B}"}`), shown: "+ remoteEnv.A"},
		"variable after an open one": {
			tracked: image(""), changed: image(`"remoteEnv": {"A": "${", "B": "${localEnv:B}"}`), shown: "+ remoteEnv.B",
		},
		"variable under an odd name": {
			tracked: image(""), changed: image(`"remoteEnv": {"customizations": "${env:B}"}`), shown: "+ remoteEnv.customizations",
		},
		"variable in an env-file": {
			tracked: image(`"runArgs": ["--env-file", ".env"]`), changed: files{".env": "A=\"\nB\n\"\n"}, shown: "takes $B",
		},

		"script": {tracked: initializing(`"sh tools/init.sh"`), changed: script, shown: "uses tools/init.sh"},
		"script removed": {
			tracked: initializing(`"sh tools/init.sh"`), changed: files{"tools/init.sh": gone}, shown: "- initializeCommand uses",
		},
		"script in the workspace": {
			tracked: initializing(`{"a": "\"${localWorkspaceFolder}\"/tools/init.sh"}`), changed: script, shown: "uses tools/init.sh",
		},
		"script under $PWD": {tracked: initializing(`"sh $PWD/tools/init.sh"`), changed: script, shown: "uses tools/init.sh"},
		"script after cd": {
			tracked: initializing(`["bash", "-c", "cd tools && ./init.sh"]`), changed: script, shown: "uses tools/init.sh",
		},
		"script with a space":     {tracked: initializing(`["sh", "my init"]`), changed: files{"my init": "x"}, shown: "uses my init"},
		"script in a broken line": {tracked: initializing(`"sh tools/init.sh\n)"`), changed: script, shown: "uses tools/init.sh"},
		"script in an operand":    {tracked: initializing(`"touch $(sh tools/init.sh)"`), changed: script, shown: "uses tools/init.sh"},

		"copy":            {tracked: initializing(`"cp -n .env.example .env"`), untracked: files{".env": "A=3\n"}, changed: dotenv},
		"copy as a list":  {tracked: initializing(`["cp", "-n", ".env.example", ".env"]`), changed: dotenv},
		"copy if missing": {tracked: initializing(`{"a": "if [ ! -f .env ]; then cp .env.example .env; fi"}`), changed: dotenv},
		"redirection":     {tracked: initializing(`"echo A=$(id -u) >.env"`), changed: dotenv},
		"copy's source": {
			tracked: initializing(`"cp -n .env.example .env"`), changed: files{".env.example": "B"}, shown: "uses .env.example",
		},
		"copy that is run": {tracked: initializing(`"cp -n .env.example .env; . ./.env"`), changed: dotenv, shown: "uses .env,"},
		"copy through a link": {
			tracked: initializing(`"cp .env.example .env"`), changed: files{".env": "-> .."}, shown: ".env lies outside",
		},
		"touch through a link": {
			tracked: initializing(`"touch .env"`), changed: files{".env": "-> ../missing"}, shown: ".env lies outside",
		},
		"operator's own file": {tracked: initializing(`"sh tools/init.sh .env"`), untracked: dotenv},

		"Dockerfile": {tracked: dockerfile(""), changed: files{"Dockerfile": "FROM other\n"}},
		"build options": {
			tracked: dockerfile(""), changed: dockerfile(`"options": ["--network=host"]`), shown: "+ build.options",
		},
		"context in the workspace": {tracked: dockerfile(""), changed: dockerfile(`"context": "${localWorkspaceFolder}"`)},
		"context above":            {tracked: dockerfile(""), changed: dockerfile(`"context": ".."`), shown: "lies outside"},
		"context by a variable": {
			tracked: dockerfile(""), changed: dockerfile(`"context": "${localWorkspaceFolder}/.."`), shown: "lies outside",
		},
		"feature": {
			tracked: image(`"features": {"./b": {}}`), changed: feature(`{"capAdd": ["NET_ADMIN"]}`), shown: "capAdd",
		},
		"feature's dependency": {
			tracked: image(`"features": {"./a": {}}`).and("a/devcontainer-feature.json", `{"dependsOn": {"./a": {}, "./b": {}}}`),
			changed: feature(`{"privileged": true}`), shown: "privileged",
		},

		"contained service":   {tracked: stack(""), changed: stack(`ports: ["80:80"], environment: {A: $$b}`)},
		"volume":              {tracked: stack(""), changed: stack(`volumes: ["/a:/a"]`), shown: "app.volumes"},
		"unknown key":         {tracked: stack(""), changed: stack(`novelty: 1`), shown: "app.novelty"},
		"bare name":           {tracked: stack(""), changed: stack(`environment: [B]`), shown: "takes $B"},
		"context in the home": {tracked: stack(""), changed: stack(`build: ~/notes`), shown: "~/notes lies outside"},
		"broken compose file": {tracked: stack(""), changed: files{stackFile: "{"}, shown: "could not be examined"},
		"extended file": {
			tracked: stack(`extends: {file: b.yaml, service: b}`), changed: files{"b.yaml": "services: {b: {pid: host}}"}, shown: "b.pid",
		},
		"env-file's values":    {tracked: stack(`env_file: .env`), changed: files{".env": "# $B\nexport A=2\n"}},
		"exported bare name":   {tracked: stack(`env_file: .env`), changed: files{".env": "export B\n"}, shown: "takes $B"},
		"name after a value":   {tracked: stack(`env_file: .env`), changed: files{".env": `A="x" B`}, shown: "takes $B"},
		"name within a value":  {tracked: stack(`env_file: .env`), changed: files{".env": "A=\"\n#$B\n\""}, shown: "takes $B"},
		"name in a default":    {tracked: stack(`env_file: .env`), changed: files{".env": "A=${A:+${C:-$B}}"}, shown: "takes $B"},
		"name in an old value": {tracked: stack(`env_file: .env`), changed: files{".env": "A=$B\nA=1"}, shown: "takes $B"},
		"name in an escape":    {tracked: stack(`env_file: .env`), changed: files{".env": `A="\0044B"`}, shown: "takes $B"},
		"literal dollars":      {tracked: stack(`env_file: .env`), changed: files{".env": "A='$B'\nC=\"\\$B\"\nD=1 # $B"}},
		"broken env-file":      {tracked: stack(`env_file: .env`), changed: files{".env": "A=\"\n"}, shown: "could not be examined"},
		"env-file under $PWD":  {tracked: stack(`env_file: "${PWD}/b.env"`), changed: files{"b.env": "B"}, shown: "takes $B"},
		"env-file by default":  {tracked: stack(`env_file: "${FILE:-b.env}"`), changed: files{"b.env": "B"}, shown: "takes $B"},
		".env fills a port":    {tracked: stack(`ports: ["${A}:80"]`), changed: dotenv},
		".env fills a volume":  {tracked: stack(`volumes: ["${A}:/a"]`), changed: dotenv, shown: ".env fills in"},
		".env of the operator": {tracked: stack(`volumes: ["${A:-.}:/a"]`), untracked: dotenv},
		".env removed": {
			tracked: stack(`volumes: ["${A}/b:/a"]`).and(".env", "A=."), changed: files{".env": gone}, shown: "- .env fills in",
		},
		".env of an include": {
			tracked: stack("").and(stackFile, "include: [{path: b.yaml, env_file: b.env}]"),
			changed: files{"b.env": "A=/"}, shown: "b.env fills in",
		},
	} {
		t.Run(name, func(t *testing.T) {
			approval, base, worktree := checkouts(t, c.tracked)
			c.untracked.writeTo(t, base)
			c.changed.writeTo(t, worktree)
			expectRefusal(t, approval.CheckProfile(t.Context(), surveyOf(t, worktree)), refusal.Unapproved, c.shown)
		})
	}
}

func TestConsentCoversOneVersion(t *testing.T) {
	approval, _, worktree := checkouts(t, image(""))
	image(`"capAdd": ["A"]`).writeTo(t, worktree)
	for _, approval.Yes = range []bool{true, false} {
		expectRefusal(t, approval.CheckProfile(t.Context(), surveyOf(t, worktree)), refusal.Unapproved, "")
	}
	image(`"capAdd": ["B"]`).writeTo(t, worktree)
	expectRefusal(t, approval.CheckProfile(t.Context(), surveyOf(t, worktree)), refusal.Unapproved, "+ capAdd")
}

func FuzzSurvey(f *testing.F) {
	f.Add("cd a && cp -n b .env; sh -c 'x >$PWD/y'", "services: {app: {env_file: .env, build: ., volumes: [$A]}}", "export A\nB=\"\n$C\"")
	f.Add("${localWorkspaceFolder}/(", "include: [compose.yaml, {path: [a], env_file: .env}]\n---\n1: [", "#")
	f.Fuzz(func(t *testing.T, command, compose, env string) {
		root := t.TempDir()
		files{
			profileFile: `{"dockerComposeFile": ["compose.yaml", "last.yaml"], "service": "app", ` +
				`"initializeCommand": ` + string(encode(command)) + `}`,
			stackFile: "\n" + compose, ".env": "\n" + env, "last.yaml": "services: {app: {pid: host}}",
		}.writeTo(t, root)
		first, second := strings.Join(surveyOf(t, root).Lines, "\n"), strings.Join(surveyOf(t, root).Lines, "\n")
		if first != second { // an approval would not last
			t.Errorf("two surveys differ:\n%s\n\n%s", first, second)
		}
		if !strings.Contains(first, `app.pid = "host"`) {
			t.Errorf("another file's setting is hidden:\n%s", first)
		}
	})
}
