package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// bed is one suite's scratch folder, with a private home. It starts in host mode.
type bed struct {
	// fr is the binary, and dir the folder that commands start in.
	fr, root, dir string
	env           []string
	missed        bool
	cleanups      []func()
}

// failure ends a suite.
type failure struct{ error }

func must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func runSuite(fr string, suite func(*bed)) (passed bool) {
	b := &bed{fr: fr}
	defer func() {
		stopped := recover()
		for _, cleanup := range slices.Backward(b.cleanups) {
			cleanup()
		}
		if failed, ok := stopped.(failure); ok {
			fmt.Println("  failed:", failed.error)
		} else if stopped != nil {
			panic(stopped)
		}
	}()
	root, err := os.MkdirTemp("", "fr-bench-")
	must(err)
	b.root, b.dir = root, root
	b.cleanups = append(b.cleanups, func() { _ = os.RemoveAll(root) })
	b.env = []string{
		"HOME=" + filepath.Join(root, "home"), "TMPDIR=" + filepath.Join(root, "tmp"), "ROOT=" + root,
		"PATH=" + filepath.Join(root, "shims") + ":" + filepath.Dir(fr) + ":" + os.Getenv("PATH"),
		"GIT_CONFIG_NOSYSTEM=1", "FR_NO_AUTO_GC=1", "FR_ISOLATION_TARGET=worktree", "DOCKER_HOST=unix:///dev/null/no-engine",
	}
	b.sh(`mkdir "$HOME" "$TMPDIR" shims; git config --global user.name Ada; git config --global user.email ada@example.com
		git config --global init.defaultBranch main; git config --global gc.auto 0`)
	suite(b)
	return !b.missed
}

// useEngine switches to devcontainer mode on the test engine, whose image is fr-test-base:1.
func (b *bed) useEngine() {
	host := os.Getenv("FR_TEST_DOCKER_HOST")
	if host == "" {
		must(errors.New("there is no test engine; `make bench` starts one"))
	}
	b.env = append(b.env, "DOCKER_HOST="+host, "FR_ISOLATION_TARGET=")
	b.sh(`cache=$TMPDIR/devcontainercli-$(id -un); mkdir "$cache"; cd "$cache"
		echo '{"disallowedFeatures":[],"featureAdvisories":[]}' >control-manifest.json; touch -t 209901010000 control-manifest.json`)
	b.cleanups = append(b.cleanups, func() {
		_ = b.command("sh", "-c", `docker ps -aq --filter "label=fr.home=$HOME/.cache/fr" | xargs -r docker rm -f`).Run()
	})
}

// repo makes $ROOT/name with that many small files and an origin, and changes to it. extra is committed too.
func (b *bed) repo(name string, files int, extra map[string]string) {
	b.dir = filepath.Join(b.root, name)
	write := func(path, content string) {
		path = filepath.Join(b.dir, path)
		must(os.MkdirAll(filepath.Dir(path), 0o755))
		must(os.WriteFile(path, []byte(content), 0o755))
	}
	for i := range files {
		write(fmt.Sprintf("src/%03d/%d.txt", i/100, i), strings.Repeat(fmt.Sprintln("a line of file", i), 20))
	}
	for path, content := range extra {
		write(path, content)
	}
	b.sh(`git init -q; git add -A; git commit -qm first; git repack -adq; git clone -q --bare . "$PWD.git"
		git remote add origin "$PWD.git"; git fetch -q; git remote set-head origin main`)
}

// command prepares a program. "fr" is the binary under test.
func (b *bed) command(program string, args ...string) *exec.Cmd {
	if program == "fr" {
		program = b.fr
	}
	command := exec.Command(program, args...)
	command.Dir, command.Env = b.dir, b.env
	return command
}

// run returns what a program prints, and ends the suite if it fails.
func (b *bed) run(program string, args ...string) string { return output(b.command(program, args...)) }

func (b *bed) sh(script string, args ...string) string {
	return b.run("sh", append([]string{"-ec", script, "sh"}, args...)...)
}

// flush writes the page cache out. Otherwise one side pays for what the other left, or deletes files that never reached the disk.
func (b *bed) flush() { b.run("sync") }

func output(command *exec.Cmd) string {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		must(fmt.Errorf("%s: %w\n%s", command, err, &stderr))
	}
	return strings.TrimSpace(string(out))
}
