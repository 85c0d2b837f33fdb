package accesslog

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/wire"
)

const (
	// A sorter buffers up to maxBuffered requests and then emits the older half, so a line may be out
	// of order by half that many lines.
	maxBuffered = 100_000
	// maxBufferedBytes bounds the buffer when routes are very long.
	maxBufferedBytes = 64 << 20
	// A request up to maxLateness older than the last one emitted is given that one's time. An older
	// request is stale, and is skipped.
	maxLateness = time.Minute
	// Reading fails if more than maxStale requests, and more than a tenth of all, are stale.
	maxStale = 1000
)

// mergeFiles interleaves files that are each roughly in order, such as rotated logs or the logs of
// several servers.
func mergeFiles(files []*file, add func(*Entry) error) error {
	var waiting []*file // sorted by the time of each file's next request, oldest last
	advance := func(f *file) error {
		if err := f.advance(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		index := len(waiting)
		for index > 0 && waiting[index-1].next.Time.Before(f.next.Time) {
			index--
		}
		waiting = slices.Insert(waiting, index, f)
		return nil
	}
	for _, f := range slices.Backward(files) {
		if err := advance(f); err != nil {
			return err
		}
	}
	for len(waiting) > 0 {
		oldest := waiting[len(waiting)-1]
		waiting = waiting[:len(waiting)-1]
		if err := add(&oldest.next); err != nil {
			return err
		}
		if err := advance(oldest); err != nil {
			return err
		}
	}
	return nil
}

// sorter sorts a stream of requests by time, in bounded memory.
type sorter struct {
	emit            func([]Entry) error
	buffered, spare []Entry
	sortKeys        []int64
	bufferedBytes   int
	lastEmitted     time.Time // the time of the last request emitted
	added, stale    int64
}

func (s *sorter) add(entry *Entry) error {
	s.added++
	if entry.Time.Before(s.lastEmitted) {
		if late := s.lastEmitted.Sub(entry.Time); late > maxLateness {
			return s.skipStale(entry, late)
		}
		entry.Time = s.lastEmitted
	}
	s.buffered = append(s.buffered, *entry)
	s.bufferedBytes += len(entry.Route)
	if len(s.buffered) < maxBuffered && s.bufferedBytes < maxBufferedBytes {
		return nil
	}
	return s.flush((len(s.buffered) + 1) / 2)
}

func (s *sorter) skipStale(entry *Entry, late time.Duration) error {
	reason := fmt.Errorf("is %s older than lines far above it", wire.FormatWait(late))
	entry.file.skips.add(entry.file.name, entry.line, reason)
	s.stale++
	if s.stale > maxStale && s.stale > s.added/10 {
		return fmt.Errorf("%s is not sorted by time: line %d %w, and so are many more; "+
			"sort it oldest first, or if it combines several logs, pass each as a separate file", entry.file.name, entry.line, reason)
	}
	return nil
}

// flush emits the oldest count requests.
func (s *sorter) flush(count int) error {
	if count == 0 {
		return nil
	}
	// Sorting integers is much faster than moving entries. Each key holds an entry's time in its high
	// bits and the entry's index in its low bits.
	const indexBits = 20
	s.sortKeys = s.sortKeys[:0]
	for i := range s.buffered {
		s.sortKeys = append(s.sortKeys, s.buffered[i].Time.UnixMilli()<<indexBits|int64(i))
	}
	slices.Sort(s.sortKeys)

	batch, kept := make([]Entry, 0, count), s.spare[:0]
	for _, key := range s.sortKeys {
		entry := &s.buffered[key%(1<<indexBits)]
		if len(batch) < count {
			batch = append(batch, *entry)
			s.bufferedBytes -= len(entry.Route)
		} else {
			kept = append(kept, *entry)
		}
	}
	s.buffered, s.spare = kept, s.buffered
	s.lastEmitted = batch[count-1].Time
	return s.emit(batch)
}
