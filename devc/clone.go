package devc

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"fr/runner"
)

// Clone describes a copy of a stopped container, with its files, its volumes and every setting. Docker can't change the mounts of a
// container that exists.
type Clone struct {
	Of string
	// Image is the result of Commit.
	Image string
	// Name and Label are the copy's own.
	Name  string
	Label Label
	// Unmount says which of the container's mounts to leave out, by their targets, and Mounts are bind mounts to add.
	Unmount func(target string) bool
	Mounts  []Mount
	// Replaced maps the ids of other containers that this one refers to, for example to share their network, to those of their copies.
	Replaced map[string]string
}

// Clone creates the copy without starting it. It returns the copy's id, and the anonymous volumes that it took over, which Docker will no
// longer remove along with it.
func (e Engine) Clone(ctx context.Context, c Clone) (id string, volumes []string, err error) {
	text, err := e.run(ctx, queryTimeout, "container", "inspect", "--format", "{{json .}}", c.Of)
	if err != nil {
		return "", nil, err
	}
	for from, to := range c.Replaced {
		text = strings.ReplaceAll(text, from, to)
	}
	var old struct {
		Config, HostConfig Object
		Mounts             []MountedVolume
		NetworkSettings    struct{ Networks map[string]Object }
	}
	if err := json.Unmarshal([]byte(text), &old); err != nil {
		return "", nil, fmt.Errorf("read the settings of the container: %w", err)
	}

	binds := slices.DeleteFunc(Get[[]string](old.HostConfig, "Binds"), func(bind string) bool {
		parts := strings.Split(bind, ":")
		return len(parts) > 1 && c.Unmount(parts[1])
	})
	mounts := slices.DeleteFunc(Get[[]Object](old.HostConfig, "Mounts"), func(m Object) bool { return c.Unmount(Get[string](m, "Target")) })
	mount := func(kind, source, target string, readOnly bool) {
		entry := Object{}
		for key, value := range map[string]string{"Type": kind, "Source": source, "Target": target} {
			Set(entry, key, value)
		}
		Set(entry, "ReadOnly", readOnly)
		mounts = append(slices.DeleteFunc(mounts, func(m Object) bool { return Get[string](m, "Target") == target }), entry)
		binds = slices.DeleteFunc(binds, func(bind string) bool { return strings.Contains(bind+":", ":"+target+":") })
	}
	for _, added := range c.Mounts {
		mount("bind", added.Source(), added.Target(), added.IsReadOnly())
	}
	for _, m := range old.Mounts {
		if m.IsAnonymous() {
			mount("volume", m.Name, m.Destination, false)
			volumes = append(volumes, m.Name)
		}
	}
	Set(old.HostConfig, "Binds", binds)
	Set(old.HostConfig, "Mounts", mounts)

	request, labels, network := old.Config, Get[map[string]string](old.Config, "Labels"), Get[string](old.HostConfig, "NetworkMode")
	labels[c.Label.Key] = c.Label.Value
	Set(request, "Labels", labels)
	Set(request, "Image", c.Image)
	Set(request, "HostConfig", old.HostConfig)
	if strings.HasPrefix(network, "container:") { // Docker reports these two, but refuses them with a shared network
		request.Delete("Hostname", "ExposedPorts")
	}
	// Older engines take only one network when they create a container.
	networks := old.NetworkSettings.Networks
	for name, endpoint := range networks {
		if name == network || Get[string](endpoint, "NetworkID") == network || (name == "bridge" && network == "default") {
			first := map[string]Object{name: endpoint.Only("Aliases", "IPAMConfig", "Links")}
			Set(request, "NetworkingConfig", map[string]map[string]Object{"EndpointsConfig": first})
			delete(networks, name)
		}
	}
	created, err := e.post(ctx, "/containers/create?name="+url.QueryEscape(c.Name), request)
	id = Get[string](created, "Id")
	for name, endpoint := range networks {
		if err == nil {
			request := Object{}
			Set(request, "Container", id)
			Set(request, "EndpointConfig", endpoint.Only("Aliases", "IPAMConfig", "Links"))
			_, err = e.post(ctx, "/networks/"+url.PathEscape(name)+"/connect", request)
		}
	}
	return id, volumes, err
}

// Commit stores a container's files as an image, with these labels in addition to the container's, or in place of them.
func (e Engine) Commit(ctx context.Context, id, image string, labels []Label) error {
	args := []string{"commit"}
	for _, label := range labels {
		args = append(args, change("LABEL", label.Key, label.Value))
	}
	_, err := e.run(ctx, 0, append(args, id, image)...) // its time depends on how much was installed
	return withoutArguments(err)
}

// post sends a request to the engine through its client. `docker create` has no way to take a container's settings as they are reported.
func (e Engine) post(ctx context.Context, path string, body Object) (Object, error) {
	text, _ := json.Marshal(body) // it was decoded from JSON
	input, feed, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	defer feed.Close() // not before the answer, since the engine cancels a request whose sender has gone
	go func() {
		_, _ = fmt.Fprintf(feed, "POST %s HTTP/1.0\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
			path, len(text), text)
	}()
	command := e.command(changeTimeout, "system", "dial-stdio")
	command.Stdin = input
	out, err := runner.Capture(ctx, command)
	if err != nil {
		return nil, err
	}
	header, content, _ := bytes.Cut(out.Stdout, []byte("\r\n\r\n"))
	var answer Object
	_ = json.Unmarshal(content, &answer) // some answers are empty
	if _, status, _ := strings.Cut(string(header), " "); !strings.HasPrefix(status, "2") {
		return nil, fmt.Errorf("the engine answered %.3s: %s", status, Get[string](answer, "message"))
	}
	return answer, nil
}

// Rename gives a container another name.
func (e Engine) Rename(ctx context.Context, id, name string) error {
	return e.applyTo(ctx, []string{id, name}, "rename")
}
