package modelbed

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
)

// TrustCodexHooks does what a user does when Codex asks about new hooks. server is `codex app-server`, in the session's folder.
func TrustCodexHooks(server *exec.Cmd) (err error) {
	requests, inErr := server.StdinPipe()
	replies, outErr := server.StdoutPipe()
	if err := errors.Join(inErr, outErr, server.Start()); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, requests.Close(), server.Wait()) }()
	client := codexClient{requests, json.NewDecoder(replies)}
	if err := client.ask("initialize", object{"clientInfo": object{"name": "bed", "version": "0"}}, new(object)); err != nil {
		return err
	}
	var listed struct {
		Data []struct {
			Hooks []struct{ Key, CurrentHash string }
		}
	}
	if err := client.ask("hooks/list", object{"cwds": []string{server.Dir}}, &listed); err != nil {
		return err
	}
	trusted := object{}
	for _, folder := range listed.Data {
		for _, hook := range folder.Hooks {
			trusted[hook.Key] = object{"trusted_hash": hook.CurrentHash}
		}
	}
	if len(trusted) == 0 {
		return errors.New("codex lists no hooks")
	}
	return client.ask("config/value/write", object{"keyPath": "hooks.state", "value": trusted, "mergeStrategy": "upsert"}, new(object))
}

type codexClient struct {
	requests io.Writer
	replies  *json.Decoder
}

func (c codexClient) ask(method string, params object, result any) error {
	if err := json.NewEncoder(c.requests).Encode(object{"id": method, "method": method, "params": params}); err != nil {
		return err
	}
	for {
		var reply struct {
			ID            string
			Result, Error json.RawMessage
		}
		if err := c.replies.Decode(&reply); err != nil {
			return err
		} else if reply.Error != nil {
			return fmt.Errorf("%s: %s", method, reply.Error)
		} else if reply.ID == method {
			return json.Unmarshal(reply.Result, result)
		}
	}
}
