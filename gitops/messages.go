package gitops

import (
	"context"
	"strings"
)

// Message is a commit's message.
type Message struct{ Subject, Body string }

// Messages returns the messages of the commits that are reachable from tip and from none of the others, oldest first and without merges.
func (r *Repo) Messages(ctx context.Context, tip OID, others ...OID) ([]Message, error) {
	out, err := r.git().feed(ctx, oidLines("", []OID{tip})+oidLines("^", others),
		"rev-list", "--no-commit-header", "--no-merges", "--topo-order", "--reverse", "--encoding=UTF-8", "--format=%s%n%b%x00", "--stdin")
	if err != nil {
		return nil, err
	}
	var messages []Message
	for _, text := range splitOutput(strings.ToValidUTF8(out, "\uFFFD"), "\x00\n") {
		subject, body, _ := strings.Cut(text, "\n")
		messages = append(messages, Message{Subject: subject, Body: strings.TrimRight(body, "\n")})
	}
	return messages, nil
}
