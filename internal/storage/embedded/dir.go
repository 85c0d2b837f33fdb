package embedded

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// maxSocketFolder leaves room for a file name in the 103 bytes that a unix
// socket's path may have on macOS.
const maxSocketFolder = 85

// folder is the home of one server: its data, socket and log.
type folder struct {
	path string
	// inside is the path for the server's own use. Under root the server's user
	// may be unable to walk to it, so it goes through an inherited descriptor.
	inside string
	// socket is the path for clients: a short link, if path is too long.
	socket string
	user   *syscall.Credential // nil unless this process is root
	claim  *os.File
}

// InUseError says that another process runs the server of a folder.
type InUseError struct {
	Path string
	URL  string // of that server
}

func (e *InUseError) Error() string {
	return e.Path + " is in use by another Quotaline; stop it, or choose another --data-dir"
}

// claimFolder creates the folder and keeps other Quotaline processes out of it.
// Under root it goes to the system user of that name, or else to nobody.
func claimFolder(path, systemUser string) (_ *folder, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	f := &folder{path: path, inside: path, socket: path}
	if f.claim, err = os.OpenFile(f.join("quotaline.lock"), os.O_CREATE|os.O_RDWR|syscall.O_NOFOLLOW, 0o600); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			f.close()
		}
	}()
	if tryLock(f.claim) != nil {
		return nil, &InUseError{Path: path, URL: strings.TrimSpace(lastLines(f.claim.Name()))}
	}
	if os.Geteuid() == 0 {
		if err := f.handOver(systemUser); err != nil {
			return nil, fmt.Errorf("give %s to an unprivileged user: %w", path, err)
		}
	}
	if len(path) > maxSocketFolder {
		f.socket = "/tmp/quotaline-" + rand.Text()
		return f, os.Symlink(path, f.socket)
	}
	return f, nil
}

func (f *folder) handOver(systemUser string) error {
	if runtime.GOOS == "linux" {
		f.inside = "/proc/self/fd/3"
	}
	info, err := os.Stat(f.path)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Uid != 0 {
		f.user = &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}
		return nil
	}
	account, err := user.Lookup(systemUser)
	if err != nil {
		if account, err = user.Lookup("nobody"); err != nil {
			return err
		}
	}
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	f.user = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	if err := errors.Join(uidErr, gidErr); err != nil {
		return err
	}
	return os.Chown(f.path, uid, gid)
}

func (f *folder) join(names ...string) string {
	return filepath.Join(f.path, filepath.Join(names...))
}

func (f *folder) close() {
	if f.socket != f.path {
		_ = os.Remove(f.socket)
	}
	_ = f.claim.Close()
}

// run builds a command and runs it as the folder's user. The command and all
// that it forks inherit a lock on the folder, so build is called only when
// nothing of an earlier run is left, even of one whose parent was killed.
func (f *folder) run(ctx context.Context, build func() (*exec.Cmd, error), program string) error {
	lock, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer lock.Close()
	for tryLock(lock) != nil {
		select {
		case <-ctx.Done():
			return fmt.Errorf("an earlier server is still running in %s: %w", f.path, ctx.Err())
		case <-time.After(pollInterval):
		}
	}
	log, err := os.OpenFile(f.join("server.log"), os.O_CREATE|os.O_WRONLY|os.O_TRUNC|os.O_APPEND|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	cmd, err := build()
	if err != nil {
		return err
	}
	cmd.Dir, cmd.Env = "/", []string{"LC_ALL=C", "PATH=/usr/bin:/bin"}
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = log, log, []*os.File{lock}
	// In a group of its own, Ctrl-C does not stop it before usage is flushed.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: f.user}
	if err := cmd.Run(); err != nil {
		return explainFullDisk(f.path, fmt.Errorf("%s: %w; %s ends:\n%s", program, err, log.Name(), lastLines(log.Name())))
	}
	return nil
}

func tryLock(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

func lastLines(path string) string {
	text, _ := os.ReadFile(path) // without it the error is only shorter
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(len(lines)-5, 0):], "\n")
}
