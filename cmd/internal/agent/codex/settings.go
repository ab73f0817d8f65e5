package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"fr/cmd/internal/agent/harness"
	"fr/runner"
)

const askTimeout = 30 * time.Second

// Settings is what Codex would use in a folder.
type Settings struct {
	Hooks  []Hook
	Config struct {
		SandboxMode string `json:"sandbox_mode"`
	}
	Layers []Layer
}

// Hook is one that Codex knows of.
type Hook struct {
	Command, Source, TrustStatus string
	Enabled                      bool
}

// IsTrusted reports false for a hook that Codex skips until the user has reviewed it.
func (h Hook) IsTrusted() bool { return h.TrustStatus == "trusted" || h.TrustStatus == "managed" }

// Layer is one source of settings and rules. DisabledReason is set for a project that the user has not trusted.
type Layer struct{ DisabledReason string }

// Ask starts Codex as a server, with some options, and asks it about a folder. No file says whether a hook is trusted: that depends on
// a digest which only Codex computes.
func Ask(ctx context.Context, dir string, options []string) (settings Settings, _ error) {
	requests, toServer, err := os.Pipe()
	if err != nil {
		return settings, err
	}
	defer requests.Close()
	folder, _ := json.Marshal(dir) // a string always encodes
	_, writeErr := fmt.Fprintf(toServer, `{"id":0,"method":"initialize","params":{"clientInfo":{"name":"fr","version":"0"}}}
{"method":"initialized"}
{"id":1,"method":"hooks/list","params":{"cwds":[%[1]s]}}
{"id":2,"method":"config/read","params":{"cwd":%[1]s,"includeLayers":true}}
`, folder)
	replies, fromServer := io.Pipe()
	readErr := make(chan error, 1)
	go func() {
		readErr <- settings.read(replies)
		_ = toServer.Close() // the server ends with its input, even if it still owes a reply
		_, _ = io.Copy(io.Discard, replies)
	}()
	var complaints strings.Builder
	server := runner.Command{
		Name: string(harness.Codex.Name), Args: append(options, "app-server"), Dir: dir, Stdin: requests, Timeout: askTimeout,
	}
	err = runner.Stream(ctx, server, fromServer, &complaints)
	_ = fromServer.Close()
	if failure, failed := errors.AsType[*runner.Failure](err); failed {
		failure.Command.Args, failure.Output = []string{"app-server"}, complaints.String()
	}
	if unread := <-readErr; unread == nil || err == nil {
		err = errors.Join(writeErr, unread)
	}
	return settings, err
}

func (s *Settings) read(replies io.Reader) error {
	decoder := json.NewDecoder(replies)
	for answered := 0; answered < 2; {
		var reply struct {
			ID     int
			Error  *struct{ Message string }
			Result json.RawMessage
		}
		if err := decoder.Decode(&reply); err != nil {
			return fmt.Errorf("read what codex app-server says: %w", err)
		} else if reply.Error != nil {
			return fmt.Errorf("codex app-server says: %s", reply.Error.Message)
		} else if reply.ID == 0 {
			continue
		}
		var listed struct{ Data []struct{ Hooks []Hook } }
		if err := errors.Join(json.Unmarshal(reply.Result, s), json.Unmarshal(reply.Result, &listed)); err != nil {
			return err
		}
		for _, folder := range listed.Data {
			s.Hooks = append(s.Hooks, folder.Hooks...)
		}
		answered++
	}
	return nil
}
