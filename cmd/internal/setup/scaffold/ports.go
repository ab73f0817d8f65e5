package scaffold

import (
	"path/filepath"
	"regexp"
	"slices"

	"fr/cmd/internal/textfile"
)

// portRule finds a port in any of some files at the top of a checkout. It is the pattern's group, or else usual.
type portRule struct {
	files          []string
	pattern, usual string
}

var (
	pythonManifests = []string{"requirements.txt", "pyproject.toml", "setup.py", "Pipfile"}
	nodeManifest    = []string{"package.json"}

	// statedPorts find the ports that a project names. They never open .env itself.
	statedPorts = []portRule{
		{files: []string{"package.json", "Makefile", "Procfile"}, pattern: `(?:--port[= ]|\bPORT=|runserver (?:[\d.]+:)?)(\d{2,5})\b`},
		{files: []string{".env.example", ".env.sample", ".flaskenv"}, pattern: `(?m)^(?:export )?(?:FLASK_RUN_|APP_)?PORT=["']?(\d+)`},
		{files: []string{"app.py", "main.py", "wsgi.py", "run.py"}, pattern: `\.run\([^)]*\bport=(\d+)`},
		{files: []string{"server.js", "index.js", "app.js"}, pattern: `(?:\.listen\(|\.PORT *(?:\|\||\?\?) *)(\d{2,5})\b`},
		{files: []string{"main.go"}, pattern: `ListenAndServe\("[^":]*:(\d+)"`},
		{files: []string{"Dockerfile"}, pattern: `(?mi)^EXPOSE +(\d{4,5})\b`},
	}
	// usualPorts are those of frameworks' development servers.
	usualPorts = []portRule{
		{pythonManifests, `(?im)(?:^|["'])flask\b`, "5000"},
		{pythonManifests, `(?im)(?:^|["'])(?:django|fastapi|uvicorn)\b`, "8000"},
		{[]string{"manage.py"}, `django`, "8000"},
		{nodeManifest, `"(?:next|nuxt|express|react-scripts|@nestjs/core)" *:`, "3000"},
		{nodeManifest, `"vite" *:`, "5173"},
		{nodeManifest, `"astro" *:`, "4321"},
		{nodeManifest, `"@angular/core" *:`, "4200"},
	}
)

// proposePorts returns the ports that the checkout's files name, or else those of its frameworks. The result is never nil.
func proposePorts(dir string) []string {
	ports := findPorts(dir, statedPorts)
	if len(ports) == 0 {
		ports = findPorts(dir, usualPorts)
	}
	return ports
}

func findPorts(dir string, rules []portRule) []string {
	ports := []string{}
	for _, rule := range rules {
		pattern := regexp.MustCompile(rule.pattern)
		for _, name := range rule.files {
			text, _ := textfile.Read(filepath.Join(dir, name), maxVersionFileSize) // a file that can't be read suggests nothing
			for _, found := range pattern.FindAllStringSubmatch(text, -1) {
				port := rule.usual
				if port == "" {
					port = found[1]
				}
				if portNumber(port) != 0 && !slices.Contains(ports, port) {
					ports = append(ports, port)
				}
			}
		}
	}
	return ports
}
