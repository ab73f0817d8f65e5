package cli

import "embed"

//go:embed scripts
var shellScripts embed.FS

// shellArg is embedded by the commands that print code for a shell.
type shellArg struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (s shellArg) completionScript() string { return "completion." + s.Shell }

func (a *app) printScripts(names ...string) error {
	for _, name := range names {
		script, err := shellScripts.ReadFile("scripts/" + name)
		if err != nil {
			return err
		}
		if _, err := a.Out.Write(script); err != nil {
			return err
		}
	}
	return nil
}
