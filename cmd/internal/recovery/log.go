package recovery

import (
	"fmt"

	"fr/cmd/internal/ui"
)

// truncate shortens a list of names to the length that a message can show.
func truncate(names []string) []string {
	const most = 20
	if len(names) <= most {
		return names
	}
	return append(names[:most:most], fmt.Sprintf("and %d more", len(names)-most))
}

// logList prints a heading with logf, which is log.Warnf or log.Noticef, and then the names. Without names it prints nothing.
func logList(log *ui.Reporter, logf func(string, ...any), names []string, heading string, args ...any) {
	if len(names) > 0 {
		logf(heading, args...)
		logDetails(log, names)
	}
}

func logDetails(log *ui.Reporter, names []string) {
	for _, name := range truncate(names) {
		log.Detailf("%s", name)
	}
}
