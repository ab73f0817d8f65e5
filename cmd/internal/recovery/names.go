package recovery

import (
	"fmt"

	"fr/cmd/internal/ui"
)

// few shortens a list of names to what a message can show.
func few(names []string) []string {
	const most = 20
	if len(names) <= most {
		return names
	}
	return append(names[:most:most], fmt.Sprintf("and %d more", len(names)-most))
}

func detail(notes *ui.Reporter, names []string) {
	for _, name := range few(names) {
		notes.Detailf("%s", name)
	}
}
