package modelbed

import (
	"encoding/json"
	"net/http"
)

// anthropic is Anthropic's Messages API.
type anthropic struct{}

type anthropicRequest struct {
	Stream   bool
	System   text
	Tools    []struct{}
	Messages []struct {
		Role    string
		Content anthropicBlocks
	}
}

type anthropicBlock struct {
	Type    string
	Text    string
	Input   json.RawMessage
	Content text
	CallID  string `json:"tool_use_id"`
}

// anthropicBlocks may come as a string, which stands for one block of text.
type anthropicBlocks []anthropicBlock

func (b *anthropicBlocks) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]anthropicBlock)(b))
	}
	*b = anthropicBlocks{{Type: "text"}}
	return json.Unmarshal(data, &(*b)[0].Text)
}

func (anthropic) read(body []byte) (conversation, error) {
	var request anthropicRequest
	if err := json.Unmarshal(body, &request); err != nil {
		return conversation{}, err
	}
	c := conversation{stream: request.Stream, hasTools: len(request.Tools) > 0}
	c.add("system", string(request.System))
	for _, message := range request.Messages {
		for _, block := range message.Content {
			switch block.Type {
			case "tool_result":
				c.addResult(block.CallID, string(block.Content))
			case "tool_use":
				c.add(message.Role, string(block.Input))
			default:
				c.add(message.Role, block.Text)
			}
		}
	}
	return c, nil
}

func (anthropic) write(w http.ResponseWriter, a answer) {
	reason := "end_turn"
	whole := object{"type": "text", "text": lastWord}
	opening := object{"type": "text", "text": ""}
	delta := object{"type": "text_delta", "text": lastWord}
	if a.call != nil {
		reason = "tool_use"
		whole = object{"type": "tool_use", "id": "toolu_" + a.id, "name": a.call.tool, "input": json.RawMessage(a.call.input)}
		opening = object{"type": "tool_use", "id": "toolu_" + a.id, "name": a.call.tool, "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": a.call.input}
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	message := object{
		"type": "message", "id": "msg_" + a.id, "role": "assistant", "model": modelName, "content": []object{}, "usage": usage,
	}
	if !a.stream {
		message["content"], message["stop_reason"] = []object{whole}, reason
		sendJSON(w, message)
		return
	}
	sendEvents(w,
		object{"type": "message_start", "message": message},
		object{"type": "content_block_start", "index": 0, "content_block": opening},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": usage},
		object{"type": "message_stop"},
	)
}
