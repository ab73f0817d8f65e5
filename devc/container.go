package devc

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// State is a container's state, in Docker's words.
type State string

// The states that callers distinguish.
const (
	Created    State = "created"
	Running    State = "running"
	Paused     State = "paused"
	Restarting State = "restarting"
	Exited     State = "exited"
)

// Container is one entry in the result of Engine.Containers.
type Container struct {
	ID, Name string
	State    State
	// Labels has the keys that were asked for; a label that is not set is "".
	Labels map[string]string
}

// Containers lists, in one call, every container with a label, running or not.
// The newest comes first.
func (e Engine) Containers(ctx context.Context, with Label, keys ...string) ([]Container, error) {
	members := make([]string, len(keys))
	for i, key := range keys {
		members[i] = fmt.Sprintf(`%q:{{json (.Label %q)}}`, key, key)
	}
	format := `{"ID":"{{.ID}}","Name":"{{.Names}}","State":"{{.State}}","Labels":{` + strings.Join(members, ",") + ` }}`
	args := []string{"ps", "--all", "--no-trunc", with.filter(), "--format", format}
	if !e.IsPodman() {
		return query[Container](ctx, e, args...)
	}
	found, err := query[Container](ctx, e, append(args, "--sort=created")...)
	slices.Reverse(found)
	for i := range found {
		found[i].State = cmp.Or(podmanStates[found[i].State], found[i].State)
	}
	return found, err
}

// podmanStates has Docker's words for the states that only Podman has.
var podmanStates = map[State]State{"configured": Created, "initialized": Created, "stopping": Running, "stopped": Exited}

// Details is how a container or an image was configured.
type Details struct {
	ID string
	// Name, Created and ExecIDs are a container's. ExecIDs has the commands that `docker exec` is running in it.
	Name, Created string
	ExecIDs       []string
	// Image is the id of a container's image.
	Image  string
	Config struct {
		User    string
		Env     []string
		Labels  map[string]string
		OnBuild []string
		Volumes map[string]struct{}
	}
	State struct {
		Running bool
		// Health is nil for a container without a health check.
		Health *struct{ Status Health }
	}
	Mounts []struct{ Source, Destination string }
}

// Health is the status of a container's health check.
type Health string

// Starting means that the health check has no result yet.
const Starting Health = "starting"

// Unhealthy means that the health check has failed as often in a row as it may.
const Unhealthy Health = "unhealthy"

// Metadata returns the entries of the devcontainer.metadata label, in order. They hold the settings of the image and
// its features.
func (d Details) Metadata() ([]Object, error) {
	label := strings.TrimSpace(d.Config.Labels["devcontainer.metadata"])
	if !strings.HasPrefix(label, "[") {
		label = "[" + label + "]"
	}
	var layers []Object
	if err := json.Unmarshal([]byte(label), &layers); err != nil {
		return nil, fmt.Errorf("read the devcontainer.metadata label: %w", err)
	}
	return layers, nil
}

// Inspect returns a container's details.
func (e Engine) Inspect(ctx context.Context, id string) (Details, error) {
	details, _, err := e.InspectWithText(ctx, id)
	return details, err
}

// InspectWithText also returns all that the engine says of the container, as JSON.
func (e Engine) InspectWithText(ctx context.Context, id string) (details Details, text string, _ error) {
	found, err := query[json.RawMessage](ctx, e, "container", "inspect", "--format", "{{json .}}", id)
	if err == nil && len(found) != 1 {
		err = fmt.Errorf("%s described %d containers with the id %s", e.Program(), len(found), id)
	}
	if err != nil {
		return details, "", err
	}
	err = json.Unmarshal(found[0], &details)
	return details, string(found[0]), err
}

// Start starts containers, in order.
func (e Engine) Start(ctx context.Context, ids ...string) error { return e.applyTo(ctx, ids, "start") }

// Stop asks containers to end, and kills them when they take too long.
func (e Engine) Stop(ctx context.Context, ids ...string) error { return e.applyTo(ctx, ids, "stop") }

// Kill ends containers at once.
func (e Engine) Kill(ctx context.Context, ids ...string) error {
	return e.applyTo(ctx, ids, "stop", "-t", "0")
}

// Unpause resumes paused containers. It also succeeds if another process has resumed them first, as that of [Engine.Pause] may.
func (e Engine) Unpause(ctx context.Context, ids ...string) error {
	err := e.applyTo(ctx, ids, "unpause")
	if err != nil {
		paused, askErr := query[bool](ctx, e, append([]string{"container", "inspect", "--format", "{{.State.Paused}}"}, ids...)...)
		if askErr == nil && !slices.Contains(paused, true) {
			return nil
		}
	}
	return err
}

// Wait returns a container's exit code, once it has ended.
func (e Engine) Wait(ctx context.Context, id string) (int, error) {
	out, err := e.run(ctx, 0, "wait", id)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(out))
}

// RemoveContainers removes containers, running or not, with their anonymous volumes.
func (e Engine) RemoveContainers(ctx context.Context, ids ...string) error {
	return e.applyTo(ctx, ids, "rm", "--force", "--volumes")
}

// RemoveKeepingVolumes is RemoveContainers, except that all volumes stay.
func (e Engine) RemoveKeepingVolumes(ctx context.Context, ids ...string) error {
	return e.applyTo(ctx, ids, "rm", "--force")
}

// Usage is a running container's use of resources, as `docker stats` formats it.
type Usage struct {
	ID            string `json:"ID"`
	CPU           string `json:"CPUPerc"`
	Memory        string `json:"MemUsage"`
	MemoryPercent string `json:"MemPerc"`
}

// Stats samples containers, which takes Docker a second or two.
func (e Engine) Stats(ctx context.Context, ids ...string) ([]Usage, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	const format = `{"ID":"{{.ID}}","CPUPerc":"{{.CPUPerc}}","MemUsage":"{{.MemUsage}}","MemPerc":"{{.MemPerc}}"}`
	return query[Usage](ctx, e, append([]string{"stats", "--no-stream", "--no-trunc", "--format", format}, ids...)...)
}
