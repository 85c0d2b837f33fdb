package simulate

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
)

// Files is a set of open logs.
type Files struct {
	Logs []accesslog.Log

	opened []*os.File
	size   int64 // the total in bytes, or -1 if a log is a pipe
	bar    *progressbar.ProgressBar
}

// Open opens logs. The path "-" means standard input. If progress is a terminal, it shows a progress bar.
func Open(paths []string, progress *os.File) (*Files, error) {
	files := new(Files)
	for _, path := range paths {
		if err := files.add(path); err != nil {
			files.Close()
			return nil, err
		}
	}
	if term.IsTerminal(int(progress.Fd())) {
		files.bar = progressbar.NewOptions64(files.size,
			progressbar.OptionSetWriter(progress), progressbar.OptionSetDescription("Replaying"),
			progressbar.OptionShowBytes(true), progressbar.OptionShowCount(), progressbar.OptionSetWidth(20),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		for i := range files.Logs {
			files.Logs[i].Reader = io.TeeReader(files.Logs[i].Reader, progressWriter{files.bar})
		}
	}
	return files, nil
}

func (f *Files) add(path string) (err error) {
	file, name := os.Stdin, "standard input"
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return err
		}
		name = path
	} else if term.IsTerminal(int(file.Fd())) {
		return errors.New("no log was given; pass a file name, or pipe a log to standard input")
	}
	earlier := f.opened
	f.opened = append(f.opened, file)
	f.Logs = append(f.Logs, accesslog.Log{Name: name, Reader: file})

	info, err := file.Stat()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder; name the logs in it", name)
	case !info.Mode().IsRegular() || f.size < 0:
		f.size = -1
	default:
		f.size += info.Size()
	}
	for _, other := range earlier {
		if otherInfo, err := other.Stat(); err == nil && os.SameFile(info, otherInfo) {
			return fmt.Errorf("%s is named twice, which would double its requests", name)
		}
	}
	return nil
}

// Close closes the logs, and clears the progress bar.
func (f *Files) Close() {
	if f.bar != nil {
		_ = f.bar.Finish()
	}
	for _, file := range f.opened {
		_ = file.Close()
	}
}

// progressWriter ignores the bar's errors, which would otherwise fail the read of a log that has grown.
type progressWriter struct{ bar *progressbar.ProgressBar }

func (w progressWriter) Write(data []byte) (int, error) {
	_ = w.bar.Add(len(data))
	return len(data), nil
}
