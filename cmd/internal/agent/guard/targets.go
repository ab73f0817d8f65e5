package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/agent/shell"
	"fr/state/safefs"
)

// target is a file or folder that a call names and may write.
type target struct {
	shell.Word
	reach
}

// reach says how far a write goes. The zero value writes one file or into one folder, through any link.
type reach struct {
	// keepsLink means that a link is removed or replaced, and not followed.
	keepsLink bool
	// recursive means that anything below the folder may change.
	recursive bool
}

func (r reach) of(words ...shell.Word) []target {
	found := make([]target, len(words))
	for i, word := range words {
		found[i] = target{word, r}
	}
	return found
}

func written(words ...shell.Word) []target { return reach{}.of(words...) }

// outputFlags lists the programs that write only to what these flags name.
var outputFlags = map[string]string{
	"base64": "-o --output",
	"curl":   "-o --output --output-dir -D --dump-header -c --cookie-jar",
	"sort":   "-o --output",
	"tree":   "-o",
	"unzip":  "-d",
}

// inputFlags lists, by programs, the flags whose value they don't write to. The folder of -C is the call's own.
var inputFlags = map[string]string{
	"cc c++ gcc g++ clang clang++": "-I -L -isystem -include",
	"chmod chown chgrp truncate":   "--reference",
	"docker podman":                "-f --file --env-file",
	"go":                           "-C",
	"make":                         "-C --directory -f --file -I",
	"patch":                        "-i --input",
	"pip pip3 uv":                  "-r --requirement -c --constraint",
}

// interpreters only read the script that they are given.
const interpreters = ". source bash sh zsh dash ksh node perl python python3 ruby"

// targets returns what a call may write among the paths that it names. A program that fr doesn't know may write to all of them.
func targets(call shell.Call) []target {
	if files, known := filesWritten(call); known {
		return written(files...)
	}
	name, args := call.Program(), call.Args[1:]
	if flags, listed := outputFlags[name]; listed {
		options, _ := shell.AllOptions(args, flags)
		return written(shell.Values(options, flags)...)
	}
	options, operands := shell.AllOptions(args, "")
	switch name {
	case "rm", "rmdir", "unlink":
		return reach{keepsLink: true, recursive: shell.Has(options, "-r -R --recursive")}.of(operands...)
	case "chmod", "chown", "chgrp":
		return reach{recursive: shell.Has(options, "-R --recursive")}.of(pathsAmong(name, args)...)
	case "cp", "install", "ln", "mv":
		return copyTargets(call)
	case "rsync", "scp":
		return syncTargets(call)
	case "sed":
		return editedInPlace(args, "-e --expression -f --file", "", "-i -I --in-place")
	case "awk", "gawk", "mawk":
		return editedInPlace(args, "-e --source -f --file", "-F -v -i --include", "-i --include")
	case "dd":
		args = slices.DeleteFunc(slices.Clone(args), func(arg shell.Word) bool { return !strings.HasPrefix(arg.Text, "of=") })
	case "tar":
		return tarTargets(args)
	case "zip":
		if !shell.Has(options, "-m --move") {
			return written(operands[:min(1, len(operands))]...)
		}
	case "gzip", "gunzip", "bzip2", "xz", "zstd":
		if shell.Has(options, "-c --stdout -l --list -t --test") {
			return nil
		}
	case "find":
		return findTargets(call)
	case "git":
		return gitTargets(call)
	case "gh", "glab", "tea":
		return forgeTargets(args)
	}
	if shell.InList(name, interpreters) {
		if options, rest := shell.Options(args, ""); len(rest) > 0 && !shell.Has(options, "-c -e -E -m") {
			args = rest[1:]
		}
	}
	return written(pathsAmong(name, args)...)
}

// pathsAmong returns the part of each argument that may be a path, as in PATH, -oPATH, --flag=PATH, NAME=PATH and a
// container's volume PATH:TO. It leaves out the values of the program's inputFlags, and read-only volumes.
func pathsAmong(program string, args []shell.Word) (paths []shell.Word) {
	inputs := ""
	for programs, flags := range inputFlags {
		if shell.InList(program, programs) {
			inputs = flags
		}
	}
	for i, arg := range args {
		flag, value := "", arg.Text
		if before, after, found := strings.Cut(arg.Text, "="); found && !strings.ContainsAny(before, "/ ") {
			flag, value = before, after
		} else if len(arg.Text) > 1 && arg.Text[0] == '-' {
			flag, value = arg.Text[:2], arg.Text[2:]
		} else if i > 0 {
			flag = args[i-1].Text
		}
		path, to, isVolume := strings.Cut(value, ":")
		if !shell.InList(flag, inputs) && !strings.HasSuffix(to, ":ro") {
			paths = append(paths, shell.Word{Text: path, Partial: arg.Partial && !isVolume})
		}
	}
	return paths
}

// copyTargets is for cp, install, ln and mv.
func copyTargets(call shell.Call) (found []target) {
	name := call.Program()
	options, sources := shell.AllOptions(call.Args[1:], "-t --target-directory -S --suffix -m --mode -o --owner -g --group")
	destination, given := shell.Find(options, "-t --target-directory")
	switch {
	case name == "install" && shell.Has(options, "-d --directory"):
		return written(sources...)
	case given:
	case len(sources) == 0:
		return nil
	case name == "ln" && len(sources) == 1:
		destination = shell.Word{Text: "."}
	default:
		destination, sources = sources[len(sources)-1], sources[:len(sources)-1]
	}
	if name == "mv" {
		found = reach{keepsLink: true, recursive: true}.of(sources...)
	}
	r := reach{keepsLink: name != "cp"}
	found = append(found, r.of(destination)...)
	if shell.Has(options, "-T --no-target-directory") || (name == "ln" && shell.Has(options, "-n -h --no-dereference")) {
		return found
	}
	return append(found, r.of(namesIn(call.Dir, destination, sources)...)...)
}

// namesIn returns the paths that sources get in a destination, if that is a folder.
func namesIn(dir string, destination shell.Word, sources []shell.Word) (paths []shell.Word) {
	if info, err := os.Stat(safefs.Destination(dir, destination.Text)); err != nil || !info.IsDir() || destination.Partial {
		return nil
	}
	for _, source := range sources {
		name := shell.Word{Text: destination.Text + "/", Partial: true}
		if !source.Partial && !strings.ContainsAny(filepath.Base(source.Text), "*?[") {
			name = shell.Word{Text: name.Text + filepath.Base(source.Text)}
		}
		paths = append(paths, name)
	}
	return paths
}

// syncTargets is for rsync and scp.
func syncTargets(call shell.Call) []target {
	options, operands := shell.AllOptions(call.Args[1:],
		"-e --rsh -f --filter --exclude --include --exclude-from --include-from --files-from --link-dest --log-file")
	if len(operands) < 2 {
		return nil
	}
	sources, destination := operands[:len(operands)-1], operands[len(operands)-1]
	found := written(shell.Values(options, "--log-file")...)
	if shell.Has(options, "--remove-source-files") {
		found = append(found, reach{recursive: true}.of(sources...)...)
	}
	deletes := slices.ContainsFunc(options, func(option shell.Option) bool { return strings.HasPrefix(option.Name, "--del") })
	for _, source := range sources {
		paths := namesIn(call.Dir, destination, []shell.Word{source})
		if len(paths) == 0 || strings.HasSuffix(source.Text, "/") { // with a slash, it is the folder's contents that are copied
			paths = []shell.Word{destination}
		}
		found = append(found, reach{recursive: deletes}.of(paths...)...)
	}
	return found
}

// editedInPlace returns the files of a call of sed or awk, if it has one of inPlaceFlags.
func editedInPlace(args []shell.Word, scriptFlags, valueFlags, inPlaceFlags string) []target {
	options, files := shell.AllOptions(args, scriptFlags+" "+valueFlags)
	if !shell.Has(options, inPlaceFlags) {
		return nil
	} else if !shell.Has(options, scriptFlags) {
		files = files[min(1, len(files)):]
	}
	return written(files...)
}

func tarTargets(args []shell.Word) []target {
	if len(args) > 0 && !strings.HasPrefix(args[0].Text, "-") { // in `tar xfz FILE`, each letter is a flag
		letters := args[0].Text
		if strings.Contains(letters, "f") {
			letters = strings.ReplaceAll(letters, "f", "") + "f"
		}
		args = append([]shell.Word{{Text: "-" + letters}}, args[1:]...)
	}
	options, operands := shell.AllOptions(args, "-f --file -C --directory -T --files-from -X --exclude")
	archives, dirs := shell.Values(options, "-f --file"), shell.Values(options, "-C --directory")
	switch {
	case shell.Has(options, "-x --extract --get"):
		return written(dirs...)
	case shell.Has(options, "-t --list -d --diff --compare"):
		return nil
	case shell.Has(options, "--remove-files"):
		return written(slices.Concat(archives, dirs, operands)...)
	}
	return written(archives...)
}

func findTargets(call shell.Call) (found []target) {
	args := call.Args[1:]
	for len(args) > 0 && shell.InList(args[0].Text, "-H -L -P") {
		args = args[1:]
	}
	var starts []shell.Word
	for len(args) > 0 && !strings.HasPrefix(args[0].Text, "-") && !shell.InList(args[0].Text, "( !") {
		starts, args = append(starts, args[0]), args[1:]
	}
	if len(starts) == 0 {
		starts = []shell.Word{{Text: "."}}
	}
	changesMatches := false
	for len(args) > 0 {
		action := args[0].Text
		args = args[1:]
		switch {
		case action == "-delete":
			changesMatches = true
		case shell.InList(action, "-fls -fprint -fprint0 -fprintf"):
			found = append(found, written(args[:min(1, len(args))]...)...)
		case shell.InList(action, "-exec -execdir -ok -okdir"):
			end := slices.IndexFunc(args, func(arg shell.Word) bool { return shell.InList(arg.Text, "; +") })
			if end <= 0 {
				return found // find refuses to start
			}
			for _, t := range targets(shell.Call{Args: args[:end], Dir: call.Dir}) {
				changesMatches, found = changesMatches || strings.HasPrefix(t.Text, "{}"), append(found, t)
			}
			args = args[end:]
		}
	}
	if changesMatches {
		found = append(found, reach{recursive: true}.of(starts...)...)
	}
	return found
}

// gitTargets returns what git writes outside the repository in which it runs.
func gitTargets(call shell.Call) []target {
	git, _ := parseGit(call)
	flags := "--output " + map[string]string{
		"archive": "-o", "format-patch": "-o --output-directory", "config": "-f --file", "checkout-index": "--prefix",
	}[git.subcommand]
	options, operands := shell.AllOptions(git.args, flags+" -b -B -m --message --branch --depth --reference --template")
	paths, first := shell.Values(options, flags), min(1, len(operands))
	switch git.subcommand {
	case "init", "push", "merge-file":
		paths = append(paths, operands[:first]...)
	case "clone", "worktree":
		paths = append(paths, operands[first:]...)
	case "bundle":
		if len(operands) > 1 && operands[0].Text == "create" {
			paths = append(paths, operands[1])
		}
	}
	return written(paths...)
}

// forgeTargets returns where the forge's client downloads or clones to.
func forgeTargets(args []shell.Word) []target {
	const flags = "-D --dir -O --output"
	options, operands := shell.AllOptions(args, flags)
	if len(operands) > 3 && operands[1].Text == "clone" {
		return written(operands[3])
	}
	return written(shell.Values(options, flags)...)
}
