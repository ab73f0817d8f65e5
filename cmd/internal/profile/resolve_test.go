package profile_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/integration/testrepo"
)

// fill writes a checkout from words: a profile's name, "plain", "default=NAME", or "broken=NAME".
func fill(t *testing.T, dir testrepo.Dir, words, image string) profile.Source {
	config := `{"image": "` + image + `"}`
	for word := range strings.FieldsSeq(words) {
		switch key, name, _ := strings.Cut(word, "="); key {
		case "plain":
			dir.Write(t, ".devcontainer.json", config)
		case "default":
			dir.Write(t, profile.OtherSettingsFile, "default: "+name)
		case "broken":
			dir.Write(t, profile.File(name), "{")
		default:
			dir.Write(t, profile.File(word), config)
		}
	}
	return profile.InFolder(string(dir))
}

func TestResolve(t *testing.T) {
	for _, c := range []struct{ branch, base, flag, want string }{
		{"dev", "dev", "", "dev from branch"},
		{"dev ci default=ci", "", "", "ci from branch"},
		{"dev ci default=ci", "", "dev", "dev from branch"},
		{"", "dev", "", "dev from base"},
		{"dev", "dev ci", "ci", "ci from base"},
		{"dev ci", "dev ci default=ci", "", "ci from branch"},
		{"dev", "broken=dev default=[", "", "dev from branch"},
		{"dev broken=ci default=dev", "", "", "dev from branch"},
		{"plain", "", "", "default from branch"},
		{"plain dev", "", "", "dev from branch"},
		{"plain dev", "", "default", "default from branch"},
		{"", "", "", "no_profile"},
		{"host external", "", "", "no_profile"},
		{"dev default=gone", "", "", "no_profile"},
		{"dev", "", "../.devcontainer/dev", "no_profile"},
		{"dev ci", "", "", "ambiguous_profile"},
		{"dev", "", "host", "invalid_profile"},
		{"broken=dev", "dev", "", "invalid_file"},
	} {
		branch, base := fill(t, testrepo.Dir(t.TempDir()), c.branch, "branch"), fill(t, testrepo.Dir(t.TempDir()), c.base, "base")
		chosen, err := profile.Resolve(t.Context(), branch, base, c.flag)
		got := fmt.Sprintf("%s from %s", chosen.Name, chosen.Config.Image)
		if refused, ok := errors.AsType[*refusal.Error](err); ok {
			got = string(refused.Code)
		}
		if got != c.want || chosen.FromBase != strings.HasSuffix(got, "base") {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

func TestResolveInACommit(t *testing.T) {
	testrepo.Home(t)
	dir := testrepo.New(t)
	fill(t, dir, "dev ci", "committed")
	dir.Write(t, profile.SettingsFile, "default: ci\nprofiles: {ci: {secrets: [A]}}")
	dir.Sh(t, "git add -A; git commit -qm profiles")
	base := fill(t, dir, "ci", "edited")
	head, err := dir.Repo(t).Resolve(t.Context(), "HEAD")
	testrepo.Must(t, err)
	chosen, err := profile.Resolve(t.Context(), profile.InCommit(dir.Repo(t), head), base, "")
	if got := fmt.Sprintln(chosen.Name, chosen.Config.Image, chosen.Secrets); err != nil || got != "ci committed [A]\n" {
		t.Errorf("got %s, %v", got, err)
	}
}
