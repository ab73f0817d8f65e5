package landed

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"fr/gitops"
	"fr/state"
)

const (
	// rules is part of every key. Change it with any change that could turn a yes into a no, or a no into a yes.
	rules = "2"
	// maxVerdicts bounds the store. When it is full, it is emptied.
	maxVerdicts = 2000
)

// verdict is a stored answer.
type verdict struct {
	Version int        `json:"version"`
	Default gitops.OID `json:"default,omitempty"`
	How     Method     `json:"how,omitempty"`
	// Missing has the paths, separated by NULs. It is not text, because a path need not be UTF-8.
	Missing []byte `json:"missing,omitempty"`
	OwnWork *bool  `json:"own_work,omitempty"`
}

func verdictOf(answer Answer, defaultTip gitops.OID) verdict {
	return verdict{Default: defaultTip, How: answer.How, Missing: []byte(strings.Join(answer.Missing, "\x00"))}
}

func (v verdict) answer() Answer {
	if v.How != "" {
		return Answer{Landed: true, How: v.How}
	}
	return Answer{Missing: strings.Split(string(v.Missing), "\x00")}
}

// memory is the file that holds the verdict on one question. If it is "", nothing is recalled or stored.
type memory string

// memory returns the place for the question with that key. A shallow clone has none, because there the same commits
// have another history after each deepening.
func (h history) memory(key ...string) memory {
	if h.Shallow {
		return ""
	}
	return memory(filepath.Join(folder(h.project), "verdicts", state.Digest(rules+"\x00"+strings.Join(key, "\x00"))+".json"))
}

// recall returns the zero verdict if the file is absent, damaged, or from a later release.
func (m memory) recall() verdict {
	v, err := state.ReadDocument[verdict](string(m))
	if err != nil {
		return verdict{}
	}
	return v
}

// store writes in place, so that a kill leaves no temporary file. A failed or torn write only costs a later check.
func (m memory) store(v verdict) {
	v.Version = state.Version
	data, err := json.Marshal(v)
	if m == "" || err != nil {
		return
	}
	dir := filepath.Dir(string(m))
	if entries, _ := os.ReadDir(dir); len(entries) >= maxVerdicts {
		_ = os.RemoveAll(dir)
	}
	_ = os.MkdirAll(dir, 0o700)
	_ = os.WriteFile(string(m), data, 0o600)
}
