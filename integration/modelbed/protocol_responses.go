package modelbed

import (
	"encoding/json"
	"net/http"
)

// responses is OpenAI's Responses API, which Codex always streams.
type responses struct{}

type responsesRequest struct {
	Instructions string
	Tools        []struct{}
	Input        []struct {
		Type      string
		Role      string
		Content   text
		Arguments json.RawMessage
		Input     string
		CallID    string `json:"call_id"`
		Output    text
	}
}

func (responses) read(body []byte) (conversation, error) {
	var request responsesRequest
	if err := json.Unmarshal(body, &request); err != nil {
		return conversation{}, err
	}
	c := conversation{stream: true, hasTools: len(request.Tools) > 0}
	c.add("system", request.Instructions)
	for _, item := range request.Input {
		switch item.Type {
		case "function_call_output", "custom_tool_call_output":
			c.addResult(item.CallID, string(item.Output))
		case "function_call":
			var arguments string
			if err := json.Unmarshal(item.Arguments, &arguments); err != nil {
				return conversation{}, err
			}
			c.add("assistant", arguments)
		case "custom_tool_call":
			c.add("assistant", item.Input)
		default:
			c.add(item.Role, string(item.Content))
		}
	}
	return c, nil
}

func (responses) write(w http.ResponseWriter, a answer) {
	var item object
	switch {
	case a.call == nil:
		content := []object{{"type": "output_text", "text": lastWord}}
		item = object{"type": "message", "id": "msg_" + a.id, "role": "assistant", "content": content}
	case a.call.freeForm:
		item = object{"type": "custom_tool_call", "call_id": "call_" + a.id, "name": a.call.tool, "input": a.call.input}
	default:
		item = object{"type": "function_call", "call_id": "call_" + a.id, "name": a.call.tool, "arguments": a.call.input}
	}
	usage := object{"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
	sendEvents(w,
		object{"type": "response.created", "response": object{"id": "resp_" + a.id}},
		object{"type": "response.output_item.done", "output_index": 0, "item": item},
		object{"type": "response.completed", "response": object{"id": "resp_" + a.id, "usage": usage}},
	)
}
