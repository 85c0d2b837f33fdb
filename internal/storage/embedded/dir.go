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

// maxSocketDirBytes leaves room for a file name within macOS's 103-byte limit on a socket path.
const maxSocketDirBytes = 85

// serverDir is the directory that holds one server's data, socket and log.
type serverDir struct {
	path string
	// serverPath is the path that the server process uses. Under root, the server's user may lack
	// access to the parent directories, so the path goes through an inherited file descriptor.
	serverPath string
	// socketDir is the path that clients use. It is a short symlink if path is too long.
	socketDir string
	user      *syscall.Credential // nil unless this process is root
	lockFile  *os.File
}

// InUseError reports that another process is already running a server in the directory.
type InUseError struct {
	Path string
	URL  string // connects to the running server
}

func (e *InUseError) Error() string {
	return e.Path + " is in use by another Quotaline; stop it, or choose another --data-dir"
}

// lockDir creates the directory and locks it against other Quotaline processes. Under root, the server
// will run as the directory's owner or, if that is root, as systemUser or else nobody.
func lockDir(path, systemUser string) (_ *serverDir, err error) {
	path, err = filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	d := &serverDir{path: path, serverPath: path, socketDir: path}
	d.lockFile, err = os.OpenFile(d.join("quotaline.lock"), os.O_CREATE|os.O_RDWR|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			d.close()
		}
	}()
	if tryLock(d.lockFile) != nil {
		return nil, &InUseError{Path: path, URL: strings.TrimSpace(lastLines(d.lockFile.Name()))}
	}
	if os.Geteuid() == 0 {
		if err := d.assignUser(systemUser); err != nil {
			return nil, fmt.Errorf("change the owner of %s to an unprivileged user: %w", path, err)
		}
	}
	if len(path) > maxSocketDirBytes {
		d.socketDir = "/tmp/quotaline-" + rand.Text()
		return d, os.Symlink(path, d.socketDir)
	}
	return d, nil
}

func (d *serverDir) assignUser(systemUser string) error {
	if runtime.GOOS == "linux" {
		d.serverPath = "/proc/self/fd/3" // the first of the ExtraFiles in run
	}
	info, err := os.Stat(d.path)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Uid != 0 {
		d.user = &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}
		return nil
	}
	account, err := user.Lookup(systemUser)
	if err != nil {
		account, err = user.Lookup("nobody")
	}
	if err != nil {
		return err
	}
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	d.user = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	if err := errors.Join(uidErr, gidErr); err != nil {
		return err
	}
	return os.Chown(d.path, uid, gid)
}

func (d *serverDir) join(names ...string) string {
	return filepath.Join(d.path, filepath.Join(names...))
}

func (d *serverDir) close() {
	if d.socketDir != d.path {
		_ = os.Remove(d.socketDir)
	}
	_ = d.lockFile.Close()
}

// run builds a command and runs it as the directory's user. The command and its children inherit a lock
// on the directory, so build is called only after every process of an earlier run has exited, even if
// that run's parent was killed.
func (d *serverDir) run(ctx context.Context, build func() (*exec.Cmd, error), program string) error {
	lock, err := os.Open(d.path)
	if err != nil {
		return err
	}
	defer lock.Close()
	for tryLock(lock) != nil {
		select {
		case <-ctx.Done():
			return fmt.Errorf("an earlier server is still running in %s: %w", d.path, ctx.Err())
		case <-time.After(pollInterval):
		}
	}
	log, err := os.OpenFile(d.join("server.log"), os.O_CREATE|os.O_WRONLY|os.O_TRUNC|os.O_APPEND|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	cmd, err := build()
	if err != nil {
		return err
	}
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=C", "PATH=/usr/bin:/bin"}
	cmd.Stdout, cmd.Stderr = log, log
	cmd.ExtraFiles = []*os.File{lock}
	// A separate process group keeps Ctrl-C from stopping the server before usage is flushed.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: d.user}
	if err := cmd.Run(); err != nil {
		return explainFullDisk(d.path, fmt.Errorf("%s: %w; the last lines of %s are:\n%s", program, err, log.Name(), lastLines(log.Name())))
	}
	return nil
}

func tryLock(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

func lastLines(path string) string {
	text, _ := os.ReadFile(path) // an unreadable file only makes the error less detailed
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(len(lines)-5, 0):], "\n")
}

// minFreeBytes is less than Postgres needs for a new data directory or for a few WAL files.
const minFreeBytes = 64 << 20

// explainFullDisk adds low disk space as the likely cause of a server's failure. The server's log may
// not mention the problem, because it is on the same disk.
func explainFullDisk(path string, failure error) error {
	var disk syscall.Statfs_t
	if syscall.Statfs(path, &disk) != nil {
		return failure
	}
	free := disk.Bavail * uint64(disk.Bsize)
	if free >= minFreeBytes {
		return failure
	}
	return fmt.Errorf("the disk that holds %s has only %d MiB of space left; free some, or choose another --data-dir\n%w",
		path, free>>20, failure)
}
