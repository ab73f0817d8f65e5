package safefs

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Normalise returns the same text for all file names that differ only in how their accents are encoded.
func Normalise(name string) string { return norm.NFD.String(name) }

// Fold returns the same text for all file names that a disk which ignores case may take for one.
func Fold(name string) string {
	// Going through upper case joins letters that have two lower-case forms, such as σ and ς.
	return strings.ReplaceAll(strings.ToLower(strings.ToUpper(Normalise(name))), "ß", "ss")
}
