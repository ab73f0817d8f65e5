package modelbed

import (
	"encoding/json"
	"net/http"
)

// generateContent is the Gemini API, in which the path says whether to stream.
type generateContent struct{ stream bool }

type geminiRequest struct {
	SystemInstruction geminiContent
	Tools             []struct{ FunctionDeclarations []struct{} }
	Contents          []geminiContent
}

type geminiContent struct {
	Role  string
	Parts []struct {
		Text             string
		FunctionCall     *struct{ Args json.RawMessage }
		FunctionResponse *struct {
			ID       string
			Response struct{ Output, Error string }
		}
	}
}

func (g generateContent) read(body []byte) (conversation, error) {
	var request geminiRequest
	if err := json.Unmarshal(body, &request); err != nil {
		return conversation{}, err
	}
	c := conversation{stream: g.stream, hasTools: len(request.Tools) > 0 && len(request.Tools[0].FunctionDeclarations) > 0}
	for _, part := range request.SystemInstruction.Parts {
		c.add("system", part.Text)
	}
	for _, content := range request.Contents {
		for _, part := range content.Parts {
			switch {
			case part.FunctionResponse != nil:
				result := part.FunctionResponse
				c.addResult(result.ID, result.Response.Output+result.Response.Error)
			case part.FunctionCall != nil:
				c.add(content.Role, string(part.FunctionCall.Args))
			default:
				c.add(content.Role, part.Text)
			}
		}
	}
	return c, nil
}

func (generateContent) write(w http.ResponseWriter, a answer) {
	part := object{"text": lastWord}
	if a.call != nil {
		part = object{"functionCall": object{"id": "call_" + a.id, "name": a.call.tool, "args": json.RawMessage(a.call.input)}}
	}
	body := object{
		"candidates":    []object{{"finishReason": "STOP", "content": object{"role": "model", "parts": []object{part}}}},
		"usageMetadata": object{"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
	}
	if a.stream {
		sendEvents(w, body)
	} else {
		sendJSON(w, body)
	}
}
