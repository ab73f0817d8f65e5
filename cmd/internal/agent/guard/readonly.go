package guard

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fr/cmd/internal/agent/shell"
)

// readOnlyPrograms write no files, whatever their arguments are.
const readOnlyPrograms = `: [ b2sum basename break cat cksum cmp column comm continue cut date df diff dirname dirs du echo
	egrep expand expr false fgrep file fold free grep head hexdump hostname id jq less ls lsof md5sum more nl nproc od
	paste pgrep printenv printf ps pwd readlink realpath return rev seq set sha1sum sha256sum sha512sum shasum shift shopt sleep
	stat strings tac tail test tr true type ulimit umask uname uptime wait wc whereis which whoami yes zcat zgrep
	ag bat bzcat diff3 join nm objdump readelf shellcheck xzcat zipinfo`

// writingFlags lists programs that only read, except with these flags, which make them write a file or run another
// program.
var writingFlags = map[string]string{
	"base64": "-o --output",
	"fd":     "-x -X --exec --exec-batch",
	"rg":     "--pre",
	"sort":   "-o --output",
	"tree":   "-o",
	"yq":     "-i --inplace --in-place -s --split-exp",
}

// readOnlySubcommands lists, by program, the subcommands that only read.
var readOnlySubcommands = map[string]string{
	"docker": "images info inspect logs ps version",
	"podman": "images info inspect logs ps version",
	"go":     "doc version",
	"forge":  "checks diff list ls status view watch", // for gh, glab and tea, where they follow a noun, as in `gh pr view`
}

// filesWritten returns the files that a call writes. It reports false if the call could write any file.
func filesWritten(call shell.Call) (files []shell.Word, known bool) {
	if len(call.Args) == 0 {
		return []shell.Word{call.Output}, true
	}
	name, args := call.Program(), call.Args[1:]
	isLocalScript := name != call.Args[0].Text && !filepath.IsAbs(call.Args[0].Text) // ./ls is not ls
	if name == "fr" || name == "" || isLocalScript {
		return nil, name == "fr"
	}
	options, operands := shell.AllOptions(args, "")
	switch name {
	case "tee", "mkdir", "touch":
		_, operands = shell.AllOptions(args, map[string]string{"mkdir": "-m --mode", "touch": "-d --date -r --reference -t"}[name])
		return operands, len(operands) > 0 // if there are no operands, xargs may be adding them
	case "mktemp":
		if shell.Has(options, "-t") { // with -t, the template is relative to the temporary folder
			operands = nil
		}
		return operands, !shell.Has(options, "-p --tmpdir")
	case "uniq":
		_, operands = shell.AllOptions(args, "-f -s -w")
		return operands[min(1, len(operands)):], true
	}
	return nil, onlyReads(call, options, operands)
}

// OnlyReads reports whether a call is known to write no file of a checkout.
func OnlyReads(call shell.Call) bool {
	files, known := filesWritten(call)
	return known && len(files) == 0
}

// onlyReads reports whether a call is known to write no files.
func onlyReads(call shell.Call, options []shell.Option, operands []shell.Word) bool {
	name, args := call.Program(), call.Args[1:]
	if shell.InList(name, readOnlyPrograms) || (len(args) == 1 && shell.InList(args[0].Text, "--version --help")) {
		return true
	} else if flags, listed := writingFlags[name]; listed {
		return !shell.Has(options, flags)
	}
	switch name {
	case "command":
		return shell.Has(options, "-v -V")
	case "git":
		git, ok := parseGit(call)
		return ok && git.onlyReads()
	case "gh", "glab", "tea":
		return forgeOnlyReads(args)
	case "find":
		return findOnlyReads(args)
	case "sed":
		return scriptOnlyReads(args, "-e --expression", "-i -I --in-place -f --file", sedWrites)
	case "awk", "gawk", "mawk":
		return scriptOnlyReads(args, "-e --source", "-i --include -f --file", awkWrites)
	}
	return len(operands) > 0 && shell.InList(operands[0].Text, readOnlySubcommands[name])
}

func forgeOnlyReads(args []shell.Word) bool {
	options, operands := shell.AllOptions(args, "-R --repo -X --method")
	if len(operands) > 0 && operands[0].Text == "api" {
		method, given := shell.Find(options, "-X --method")
		return strings.EqualFold(method.Text, "GET") || (!given && !shell.Has(options, "-f -F --field --raw-field --input"))
	}
	return len(operands) > 1 && (operands[0].Text == "search" || shell.InList(operands[1].Text, readOnlySubcommands["forge"]))
}

func findOnlyReads(args []shell.Word) bool {
	for i, arg := range args {
		runsReader := i+1 < len(args) && shell.InList(args[i+1].Text, readOnlyPrograms)
		runsWriter := shell.InList(arg.Text, "-exec -execdir -ok -okdir") && !runsReader
		if runsWriter || shell.InList(arg.Text, "-delete -fls -fprint -fprint0 -fprintf") {
			return false
		}
	}
	return true
}

// sedWrites matches sed's w and e commands. awkWrites matches the ways in which awk writes a file or runs a program. They
// are compiled on use, to keep fr's start-up fast.
const (
	sedWrites = `(^|[;{}\n$/0-9])\s*[gpiI]*[wWe](\s|$)`
	awkWrites = `\bprintf?\b[^;}\n]*[>|]|\bsystem\s*\(|\|\s*getline`
)

// scriptOnlyReads reports whether a call of sed or awk has none of unsafeFlags, and no script that matches the regular
// expression writing. The scripts are the values of scriptFlags, or else the first operand.
func scriptOnlyReads(args []shell.Word, scriptFlags, unsafeFlags, writing string) bool {
	options, operands := shell.AllOptions(args, scriptFlags+" -F -v")
	scripts := shell.Values(options, scriptFlags)
	if len(scripts) == 0 {
		scripts = operands[:min(1, len(operands))]
	}
	return !shell.Has(options, unsafeFlags) && !slices.ContainsFunc(shell.Texts(scripts), regexp.MustCompile(writing).MatchString)
}
