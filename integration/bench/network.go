package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

func init() { suites["network"] = benchNetwork }

const downloadMegabytes = 200

// benchNetwork compares a workspace that has a closed network with one that has an open one.
func benchNetwork(b *bed) {
	b.useEngine()
	server := b.startWebServer()
	profile := fmt.Sprintf(`{"image": "fr-test-base:1", "mounts": ["type=bind,source=%s/netbed,target=/netbed,readonly"],
		"containerEnv": {"SSL_CERT_FILE": "/netbed/ca.pem"}}`, b.root)
	b.repo("app", 100, map[string]string{
		".devcontainer/closed/devcontainer.json": profile, ".devcontainer/open/devcontainer.json": profile,
		".devcontainer/fr-profiles.yaml": "profiles: {closed: {network: {allow: [" + server + "]}}}",
	})
	b.run("fr", "up", "closed", "--profile", "closed")
	b.run("fr", "up", "open", "--profile", "open")

	for _, scheme := range []string{"http", "https"} {
		page := fmt.Sprintf("%s://%s/megabytes/%d", scheme, server, downloadMegabytes)
		b.compare(fmt.Sprintf("%d MB over %s, through the proxy / directly", downloadMegabytes, scheme), 1.7, 15,
			b.downloading("closed", page), b.downloading("open", page))
	}
	b.sh(`test "$(fr network log -b closed --jq 'map(.verdict + " \(.count)") | join(" ")')" = "allowed 16 allowed 16"`)
	b.report("the proxy's peak memory", b.proxyPeakMiB(), 30, " MiB", "")

	b.compare("exec, closed / open", 1.05, 100,
		b.running("fr", "exec", "-b", "closed", "--", "true"), b.running("fr", "exec", "-b", "open", "--", "true"))
	b.compare("up of a further workspace, closed / open", 2.5, 8, b.starting("closed"), b.starting("open"))
}

// startWebServer builds $ROOT/netbed/netbed, runs it in a container on the default network, and returns its address.
func (b *bed) startWebServer() string {
	build := exec.Command("go", "build", "-buildvcs=false", "-o", filepath.Join(b.root, "netbed/netbed"), "fr/integration/netbed")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output(build)
	id := b.run("docker", "run", "-d", "-v", b.root+"/netbed:/netbed", "fr-test-base:1", "/netbed/netbed", "hosts", "/netbed/ca.pem")
	b.cleanups = append(b.cleanups, func() { _ = b.command("docker", "rm", "-f", id).Run() })
	b.run("docker", "exec", id, "/netbed/netbed", "reach", "bench", "http://127.0.0.1")
	return b.run("docker", "inspect", "-f", "{{.NetworkSettings.Networks.bridge.IPAddress}}", id)
}

// downloading is the side that saves a page to a file in a workspace. The client is already running, so only the transfer is timed.
func (b *bed) downloading(branch, page string) side {
	client := b.command("fr", "exec", "-b", branch, "--", "/netbed/netbed", "download", "/tmp/download")
	client.Stderr = os.Stderr
	in, err := client.StdinPipe()
	must(err)
	out, err := client.StdoutPipe()
	must(err)
	must(client.Start())
	b.cleanups = append(b.cleanups, func() { _, _ = in.Close(), client.Wait() })
	sizes := bufio.NewScanner(out)
	return side{
		run: func() {
			_, err := fmt.Fprintln(in, page)
			if must(err); !sizes.Scan() || sizes.Text() != strconv.Itoa(downloadMegabytes*1e6) {
				must(fmt.Errorf("%s got %q bytes of %s", branch, sizes.Text(), page))
			}
		},
		after: func() { b.run("fr", "exec", "-b", branch, "--", "rm", "/tmp/download") },
	}
}

func (b *bed) proxyPeakMiB() float64 {
	line := b.sh(`id=$(docker ps -q --filter "label=fr.home=$HOME/.cache/fr" --filter label=fr.role=proxy)
		grep VmHWM "/proc/$(docker inspect -f {{.State.Pid}} "$id")/status"`)
	peak, err := strconv.ParseFloat(strings.Fields(line)[1], 64)
	must(err)
	return peak / 1024
}

// starting is the side that makes a new workspace from a profile.
func (b *bed) starting(profile string) side {
	var branch string
	count := 0
	return side{
		before: func() { count++; branch = fmt.Sprint(profile, count) },
		run:    func() { b.run("fr", "up", branch, "--profile", profile) },
		after:  func() { b.run("fr", "down", branch) },
	}
}
