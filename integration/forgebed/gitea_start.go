package forgebed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"os/exec"
	osuser "os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// giteaPageSize is far below the default of 50, since each PR costs real time.
const giteaPageSize = 5

// giteaConfig has the server listen on a socket, for which no two tests can
// race. Each site puts a loopback port in front of it.
const giteaConfig = `RUN_MODE = prod
[server]
PROTOCOL = http+unix
HTTP_ADDR = %[1]s/socket
ROOT_URL = http://127.0.0.1/
PUBLIC_URL_DETECTION = auto
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = %[1]s/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = %[2]d
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[oauth2]
ENABLED = false
[log]
LEVEL = Warn
`

// untilStdinCloses kills the server's process group when the test binary lets go
// of its stdin, so that a crash or a timeout leaves no server behind either.
const untilStdinCloses = `exec 3<&0; { read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 & exec "$0" web`

// installation is a private folder for a Gitea server, and the user that owns it.
type installation struct {
	dir string
	// owner is nil for the user that runs the tests.
	owner *syscall.Credential
}

func startGitea(t testing.TB) (*gitea, error) {
	dir, err := shortTempDir(t)
	if err != nil {
		return nil, err
	}
	in := installation{dir: dir}
	if os.Geteuid() == 0 { // Gitea refuses root
		if in.owner, err = nobody(); err != nil {
			return nil, err
		}
	}
	if err := in.writeFiles(); err != nil {
		return nil, err
	}
	token, err := in.addUser()
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", filepath.Join(dir, "socket"))
	}}
	g := &gitea{accessToken: token, client: &http.Client{Transport: transport, Timeout: patience}}
	g.Handler = &httputil.ReverseProxy{Transport: transport, Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = "http", r.In.Host
		r.SetXForwarded()
	}}
	if err := in.serve(t, func() error { return g.call(http.MethodGet, "/version", nil, nil) }); err != nil {
		return nil, err
	}
	return g, errors.Join(
		g.call(http.MethodPost, "/orgs", fields{"username": stranger}, nil),
		g.call(http.MethodPost, "/orgs", fields{"username": organization}, nil))
}

func nobody() (*syscall.Credential, error) {
	account, err := osuser.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, err := strconv.Atoi(account.Uid)
	if err != nil {
		return nil, err
	}
	gid, err := strconv.Atoi(account.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, err
}

func (in installation) program() string { return filepath.Join(in.dir, "gitea") }

// writeFiles copies the program too, since its folder may be closed to the owner.
func (in installation) writeFiles() error {
	program, err := exec.LookPath("gitea")
	if err != nil {
		return err
	}
	// A child copies it: a file that this process had open for writing could
	// leak into another test's fork, and then be too busy to run.
	if _, err := output(exec.Command("cp", program, in.program())); err != nil {
		return err
	}
	config := filepath.Join(in.dir, "conf", "app.ini")
	if err := os.Mkdir(filepath.Dir(config), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(config, fmt.Appendf(nil, giteaConfig, in.dir, giteaPageSize), 0o600); err != nil {
		return err
	}
	if in.owner == nil {
		return nil
	}
	_, err = output(exec.Command("chown", "-R", fmt.Sprintf("%d:%d", in.owner.Uid, in.owner.Gid), in.dir))
	return err
}

func (in installation) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = in.dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + in.dir, "TMPDIR=" + in.dir, "GITEA_WORK_DIR=" + in.dir, "GITEA_CUSTOM=" + in.dir,
		"GOGC=off", "GOMEMLIMIT=400MiB", // a push starts gitea three times, as git's hooks
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: in.owner, Setpgid: true}
	return cmd
}

// addUser makes the database, and returns the token of its one user.
func (in installation) addUser() (string, error) {
	if _, err := output(in.command(in.program(), "migrate")); err != nil {
		return "", err
	}
	out, err := output(in.command(in.program(), "admin", "user", "create", "--admin", "--username", user,
		"--email", user+"@example.invalid", "--random-password", "--must-change-password=false", "--access-token"))
	if err != nil {
		return "", err
	}
	_, rest, found := strings.Cut(out, "Access token was successfully created... ")
	if !found {
		return "", fmt.Errorf("gitea printed no token:\n%s", out)
	}
	token, _, _ := strings.Cut(rest, "\n")
	return token, nil
}

// serve starts the server until t ends, and waits for it to be ready.
func (in installation) serve(t testing.TB, ready func() error) error {
	var log strings.Builder
	cmd := in.command("/bin/sh", "-c", untilStdinCloses, in.program())
	cmd.Stdout, cmd.Stderr = &log, &log
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	t.Cleanup(func() {
		_ = stdin.Close()
		<-ended
		if t.Failed() {
			t.Logf("Gitea's log:\n%s", &log)
		}
	})
	return retry(func() (bool, error) {
		select {
		case <-ended:
			return false, fmt.Errorf("the server ended: %s", cmd.ProcessState)
		default:
			return true, ready()
		}
	})
}
