package profile_test

import (
	"fmt"
	"strings"
	"testing"

	"fr/cmd/internal/profile"
)

const fullConfig = `// a profile
{
  "build": {"dockerfile": "Dockerfile", "context": ".."}, /* "image": "no" */
  "remoteUser": "dev",
  "features": {"./local": {}, "../shared": {}, "example.com/remote:1": {}},
  "mounts": ["type=bind,\"source=/a,b\",target=/c", {"type": "volume", "source": "v", "target": "/v"}],
  "forwardPorts": [3000, "db:5432", "localhost:81"],
  "appPort": "8080:80/udp",
  "customizations": {"url": "http://example.com//x"},
} // the end`

func TestParseConfig(t *testing.T) {
	c, err := profile.ParseConfig("f", fullConfig)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(c.Image == "", c.Build, c.Remote.User, c.LocalFeatures(), c.Mounts[0].Source(), c.Mounts[1], c.Ports,
		c.Members["customizations"] != nil)
	want := "true {Dockerfile ..} dev [../shared ./local] /a,b type=volume,target=/v,source=v [3000 db:5432 81 80/udp] true\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	for _, files := range []string{`"a.yaml"`, `["a.yaml"]`} {
		c, err := profile.ParseConfig("f", `{"service": "app", "dockerComposeFile": `+files+`}`)
		if err != nil || fmt.Sprint(c.ComposeFiles) != "[a.yaml]" {
			t.Errorf("%s: %v, %v", files, c.ComposeFiles, err)
		}
	}
}

var brokenConfigs = map[string]string{
	"":                                  "f: line 1: ",
	"{\n\"image\": \"x\"\n\"a\": 1}":    "f: line 3: invalid character",
	"{\n\"image\": \"x\",\n\n":          "f: line 2: ",
	"[]":                                "f: it must hold one JSON object",
	"null":                              "f: it must hold one JSON object",
	"{}":                                `f: it needs one of "image"`,
	`{"dockerComposeFile": "a"}`:        "f: a compose profile must name",
	"{/*\n*/\n\"runArgs\": \"--init\"}": `f: line 3: "runArgs" must be a list of strings`,
	`{"forwardPorts": [70000]}`:         `f: line 1: "forwardPorts" must be a list of ports`,
	`{"\u0069mage": 1}`:                 `f: line 1: "image" must be a string`,
}

func TestParseConfigNamesLineAndCause(t *testing.T) {
	for text, want := range brokenConfigs {
		if _, err := profile.ParseConfig("f", text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParseConfig(f *testing.F) {
	f.Add(fullConfig)
	for text := range brokenConfigs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := profile.ParseConfig("f", text)
		if err != nil && !strings.HasPrefix(err.Error(), "f: ") {
			t.Errorf("the error names no file: %v", err)
		} else if err == nil && c.Image == "" && c.Build.Dockerfile == "" && len(c.ComposeFiles) == 0 {
			t.Errorf("accepted a profile with nothing to start from: %q", text)
		}
	})
}

func TestVariables(t *testing.T) {
	t.Setenv("FR_SET", "${localWorkspaceFolder}")
	vars := profile.Variables{LocalFolder: "/w/x", LocalName: "feat", ContainerFolder: "/workspaces/x"}
	const text = "${localWorkspaceFolderBasename} ${containerWorkspaceFolder} " +
		"${localEnv:FR_SET:no} ${env:FR_UNSET:else} ${containerEnv:PATH} ${open"
	if got, want := vars.Expand(text), "feat /workspaces/x ${localWorkspaceFolder} else ${containerEnv:PATH} ${open"; got != want {
		t.Errorf("got %s", got)
	}
	want := "feat /workspaces/x ${localEnv:FR_SET:no} ${env:FR_UNSET:else} ${containerEnv:PATH} ${open"
	if got := vars.ExpandFolders(text); got != want {
		t.Errorf("for storing, got %s", got)
	}
}
