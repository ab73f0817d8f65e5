package devc_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"fr/devc"
)

func TestParseMount(t *testing.T) {
	for text, want := range map[string]string{
		"source=v,target=/t":                         "volume v /t false",
		`Type=BIND,"src=/a,b",dst=/t,ro`:             "bind /a,b /t true",
		"type=bind,src=/a,source=/b,destination=/t":  "bind /b /t false",
		"type=tmpfs,target=/t,readonly=false":        "tmpfs  /t false",
		"type=bind,source=/a=b,target=/t,readonly=1": "bind /a=b /t true",
	} {
		m, err := devc.ParseMount(text)
		if got := fmt.Sprintf("%s %s %s %v", m.Type(), m.Source(), m.Target(), m.IsReadOnly()); err != nil || got != want {
			t.Errorf("%s: %s, %v; want %s", text, got, err, want)
		}
	}
	if m, err := devc.ParseMount(`source="/a`); err == nil {
		t.Errorf("a stray quote gave %q", m)
	}
}

// FuzzMount checks that no path can add a field to a mount.
func FuzzMount(f *testing.F) {
	f.Add(`/a,target=/etc`, `/b "c"`)
	f.Add("/a\nb", "/t,readonly=false")
	f.Fuzz(func(t *testing.T, source, target string) {
		if strings.Contains(source+target, "\r\n") { // CSV has no way to say that
			return
		}
		m, err := devc.ParseMount(devc.Bind("/old", "/old").ReadOnly().Rebound(source, target).String())
		if err != nil || len(m) != 4 || m.Source() != source || m.Target() != target || !m.IsReadOnly() || !m.IsBind() {
			t.Errorf("got %q, %v", m, err)
		}
	})
}

var runArgs = map[string]string{
	"-e A=1 -eB=2 -e=C=3 --env D --env=E=5":     "--env=A=1 --env=B=2 --env=C=3 --env=D --env=E=5",
	"-p8080:80 -v /a:/b --net host --name=x":    "--publish=8080:80 --volume=/a:/b --network=host --name=x",
	"--env-file -f --mount type=bind,source=/a": "--env-file=-f --mount=type=bind,source=/a",
	"--init --cap-add SYS_PTRACE --volume":      "--init --cap-add SYS_PTRACE --volume",
}

func respell(args []string) []string {
	var spelled []string
	for _, option := range devc.ParseOptions(args) {
		spelled = append(spelled, option.Arg())
	}
	return spelled
}

func TestParseOptions(t *testing.T) {
	for args, want := range runArgs {
		if got := strings.Join(respell(strings.Fields(args)), " "); got != want {
			t.Errorf("%s: got %s", args, got)
		}
	}
}

// FuzzOptions checks that what fr passes on means what fr read.
func FuzzOptions(f *testing.F) {
	for args := range runArgs {
		f.Add(args)
	}
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Split(line, " ")
		if first, second := devc.ParseOptions(args), devc.ParseOptions(respell(args)); !slices.Equal(first, second) {
			t.Errorf("%q, then %q", first, second)
		}
	})
}

var published = map[string]string{
	"80": "[80]", "8080:80/tcp": "[80]", "[::1]:53:53/udp": "[53/udp]", "127.0.0.1::9000-9002": "[9000 9001 9002]",
	"": "[]", "0": "[]", "65536": "[]", "http": "[]", "90-80": "[]", "1-201": "[]", "80:": "[]",
}

func TestParsePorts(t *testing.T) {
	for text, want := range published {
		if ports, err := devc.ParsePorts(text); fmt.Sprint(ports) != want || (err != nil) != (want == "[]") {
			t.Errorf("%q: %v, %v; want %s", text, ports, err, want)
		}
	}
}

func FuzzPorts(f *testing.F) {
	for text := range published {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ports, err := devc.ParsePorts(text)
		if err == nil && (len(ports) == 0 || len(ports) > 200 || ports[0].Number < 1 || ports[len(ports)-1].Number > 65535) {
			t.Errorf("%q gave %v", text, ports)
		}
	})
}

func TestRemoteMergesTheImageWithTheProfile(t *testing.T) {
	for _, c := range []struct{ imageUser, metadata, profileUser, want string }{
		{"", "", "", `root  map[B:"profile"]`},
		{"app", `{"userEnvProbe": "none"}`, "", `app none map[B:"profile"]`},
		{
			"app", `[{"remoteUser": "a", "remoteEnv": {"A": "1", "B": "2"}}, {"remoteUser": "b", "remoteEnv": {"A": null}}]`,
			"", `b  map[A:null B:"profile"]`,
		},
		{"app", `[{"remoteUser": "a"}]`, "dev", `dev  map[B:"profile"]`},
		{"", "[{", "", "  map[]"},
	} {
		var details devc.Details
		details.Config.User, details.Config.Labels = c.imageUser, map[string]string{"devcontainer.metadata": c.metadata}
		remote, err := details.Remote(devc.Remote{User: c.profileUser, Env: devc.Object{"B": []byte(`"profile"`)}})
		if got := fmt.Sprintf("%s %s %s", remote.User, remote.Probe, remote.Env); got != c.want || (err != nil) != (remote.User == "") {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}
