package agent

import (
	"context"
	"strings"
	"time"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace/checkpoint"
)

// turnPatience is how long a turn waits for its checkpoint. What was hashed until then need not be hashed for the next one.
const turnPatience = 2 * time.Second

// checkpointTurn takes a checkpoint if the event is a prompt to an agent that has a workspace. The turn goes on whatever happens.
func (c Call) checkpointTurn(ctx context.Context, event harness.Event) {
	if event.Prompt == "" || event.AgentID != "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, turnPatience)
	defer cancel()
	w, found, _ := c.caller(event).Own(ctx) // the rest of the hook reports that
	if !found {
		return
	}
	if err := checkpoint.Of(w).TakeIfChanged(ctx, checkpoint.Turn, startOf(event.Prompt)); err != nil {
		c.Log.Warnf("no checkpoint was taken for this turn: %s", ui.OneLine(err))
	}
}

// startOf returns as much of a prompt as fits in the list of checkpoints.
func startOf(prompt string) string {
	const most = 36
	text := []rune(strings.Join(strings.Fields(prompt), " "))
	if len(text) > most {
		text = append(text[:most-1], '…')
	}
	return string(text)
}
