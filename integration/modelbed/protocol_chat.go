package modelbed

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// chat is OpenAI's chat completions API.
type chat struct{}

type chatRequest struct {
	Stream   bool
	Tools    []struct{}
	Messages []struct {
		Role      string
		Content   text
		CallID    string                                          `json:"tool_call_id"`
		ToolCalls []struct{ Function struct{ Arguments string } } `json:"tool_calls"`
	}
}

func (chat) read(body []byte) (conversation, error) {
	var request chatRequest
	if err := json.Unmarshal(body, &request); err != nil {
		return conversation{}, err
	}
	c := conversation{stream: request.Stream, hasTools: len(request.Tools) > 0}
	for _, message := range request.Messages {
		if message.Role == "tool" {
			c.addResult(message.CallID, string(message.Content))
			continue
		}
		c.add(message.Role, string(message.Content))
		for _, made := range message.ToolCalls {
			c.add(message.Role, made.Function.Arguments)
		}
	}
	return c, nil
}

func (chat) write(w http.ResponseWriter, a answer) {
	reason, message := "stop", object{"role": "assistant", "content": lastWord}
	if a.call != nil {
		function := object{"name": a.call.tool, "arguments": a.call.input}
		made := object{"index": 0, "id": "call_" + a.id, "type": "function", "function": function}
		reason, message = "tool_calls", object{"role": "assistant", "tool_calls": []object{made}}
	}
	completion := func(kind, field string) object {
		return object{
			"id": "chatcmpl_" + a.id, "object": kind, "created": 0, "model": modelName,
			"choices": []object{{"index": 0, field: message, "finish_reason": reason}},
			"usage":   object{"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
		}
	}
	if !a.stream {
		sendJSON(w, completion("chat.completion", "message"))
		return
	}
	sendEvents(w, completion("chat.completion.chunk", "delta"))
	_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
}
