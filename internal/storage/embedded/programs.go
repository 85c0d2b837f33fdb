package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

// postgresBinDirs are where packages install Postgres when it is not on the PATH.
var postgresBinDirs = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/usr/libexec/postgresql*",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
}

var postgresMajor = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// PostgresProgram returns the path of a program such as pg_dump. It prefers the given major version,
// and falls back to the newest one installed.
func PostgresProgram(ctx context.Context, name, major string) (string, error) {
	if path := cmp.Or(findProgram(ctx, name, major), findProgram(ctx, name, "")); path != "" {
		return path, nil
	}
	return "", fmt.Errorf("%s is not installed: run `apt-get install postgresql-client` or `brew install postgresql@17`", name)
}

// findPostgresBinDir returns the directory of the server program with the wanted major version. An
// empty want means the newest.
func findPostgresBinDir(ctx context.Context, want string) (string, error) {
	switch path := findProgram(ctx, "postgres", want); {
	case path != "":
		resolved, err := filepath.EvalSymlinks(path)
		return filepath.Dir(resolved), err
	case want != "":
		return "", fmt.Errorf("the data was created by Postgres %[1]s, which is not installed: "+
			"run `apt-get install postgresql-%[1]s` or `brew install postgresql@%[1]s`", want)
	}
	return "", errors.New("no Postgres is installed: run `apt-get install postgresql` " +
		"or `brew install postgresql@17`, or pass --database-url")
}

// findProgram returns "" if the program is not installed. An empty want means the newest version.
func findProgram(ctx context.Context, name, want string) (best string) {
	var paths []string
	if onPath, err := exec.LookPath(name); err == nil {
		paths = append(paths, onPath)
	}
	for _, pattern := range postgresBinDirs {
		matches, _ := filepath.Glob(filepath.Join(pattern, name)) // fails only on a malformed pattern
		paths = append(paths, matches...)
	}

	bestMajor := 0
	for _, path := range paths {
		version, _ := exec.CommandContext(ctx, path, "--version").Output()
		match := postgresMajor.FindStringSubmatch(string(version))
		if match == nil || (want != "" && match[1] != want) {
			continue
		}
		if major, _ := strconv.Atoi(match[1]); major > bestMajor {
			best, bestMajor = path, major
		}
	}
	return best
}
