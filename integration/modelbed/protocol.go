package modelbed

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

// protocol is one wire format.
type protocol interface {
	read(body []byte) (conversation, error)
	write(w http.ResponseWriter, a answer)
}

func protocolAt(path string) protocol {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return anthropic{}
	case strings.HasSuffix(path, "/responses"):
		return responses{}
	case strings.HasSuffix(path, "/chat/completions"):
		return chat{}
	case strings.HasSuffix(path, ":streamGenerateContent"):
		return generateContent{stream: true}
	case strings.HasSuffix(path, ":generateContent"):
		return generateContent{}
	}
	return nil
}

// conversation is a request in any protocol.
type conversation struct {
	stream   bool
	hasTools bool
	texts    []string
	script   string   // named by the latest prompt that names one
	results  []string // of the tool calls since that prompt
}

var scriptWord = regexp.MustCompile(`\bSCRIPT=([\w-]+)`)

func (c *conversation) add(role, text string) {
	c.texts = append(c.texts, text)
	if word := scriptWord.FindStringSubmatch(text); word != nil && role == "user" {
		c.script, c.results = word[1], nil
	}
}

// ownMark is in the id of each call that the server makes. A harness may add calls of its own to the history.
const ownMark = "scripted"

func (c *conversation) addResult(callID, text string) {
	c.texts = append(c.texts, text)
	if strings.Contains(callID, ownMark) {
		c.results = append(c.results, text)
	}
}

// answer is the model's turn: a call, or else lastWord.
type answer struct {
	id     string
	call   *call
	stream bool
}

const lastWord = "DONE"

// call is the use of a tool, whose input is a JSON object unless it is free-form.
type call struct {
	tool     string
	input    string
	freeForm bool
}

// object is JSON that is only written.
type object = map[string]any

func use(tool string, input object) *call { return &call{tool: tool, input: encode(input)} }

func encode(value object) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // the values are literals of this package, and JSON that was checked
	}
	return string(text)
}

// text is content that comes as a string or as a list of parts.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(t))
	}
	var parts []struct{ Text string }
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	lines := make([]string, len(parts))
	for i, part := range parts {
		lines[i] = part.Text
	}
	*t = text(strings.Join(lines, "\n"))
	return nil
}

func sendJSON(w http.ResponseWriter, body object) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprint(w, encode(body))
}

// sendEvents writes server-sent events. One that has a type is named after it.
func sendEvents(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			_, _ = fmt.Fprintf(w, "event: %s\n", name)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}
