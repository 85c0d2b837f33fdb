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
	// A sorter holds up to maxHeld requests and then releases the older half, so
	// a line may stand half that many lines from its place.
	maxHeld = 100_000
	// maxHeldBytes bounds it where routes are very long.
	maxHeldBytes = 64 << 20
	// A request from further back still counts, as of now, if it is this recent.
	maxLateness = time.Minute
	// Past this many later ones, and a tenth of all, a replay would mislead.
	maxStale = 1000
)

// merge interleaves files that are each about in order, such as rotated logs
// or those of several servers.
func merge(files []*file, add func(*Entry) error) error {
	var waiting []*file // by their next request, the oldest last
	advance := func(f *file) error {
		if err := f.advance(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		place := len(waiting)
		for place > 0 && waiting[place-1].next.Time.Before(f.next.Time) {
			place--
		}
		waiting = slices.Insert(waiting, place, f)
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

// sorter puts a stream in order of time, in bounded memory.
type sorter struct {
	take         func([]Entry) error
	held, spare  []Entry
	order        []int64
	heldBytes    int
	released     time.Time // of the latest request that has left
	added, stale int64
}

func (s *sorter) add(entry *Entry) error {
	s.added++
	if entry.Time.Before(s.released) {
		if late := s.released.Sub(entry.Time); late > maxLateness {
			return s.skipStale(entry, late)
		}
		entry.Time = s.released
	}
	s.held = append(s.held, *entry)
	if s.heldBytes += len(entry.Route); len(s.held) < maxHeld && s.heldBytes < maxHeldBytes {
		return nil
	}
	return s.release((len(s.held) + 1) / 2)
}

func (s *sorter) skipStale(entry *Entry, late time.Duration) error {
	reason := fmt.Errorf("is %s older than lines far above it", wire.FormatWait(late))
	entry.file.skips.add(entry.file.name, entry.line, reason)
	if s.stale++; s.stale > maxStale && s.stale > s.added/10 {
		return fmt.Errorf("%s is not in order of time: line %d %w, and so are many more; "+
			"sort it oldest first, or if it joins several logs, name each on its own", entry.file.name, entry.line, reason)
	}
	return nil
}

// release hands on the oldest requests.
func (s *sorter) release(count int) error {
	if count == 0 {
		return nil
	}
	// Sorting numbers is far quicker than moving entries. Each is a time, with
	// the entry's place below it.
	const placeBits = 20
	s.order = s.order[:0]
	for i := range s.held {
		s.order = append(s.order, s.held[i].Time.UnixMilli()<<placeBits|int64(i))
	}
	slices.Sort(s.order)

	batch, kept := make([]Entry, 0, count), s.spare[:0]
	for _, key := range s.order {
		if entry := &s.held[key%(1<<placeBits)]; len(batch) < count {
			batch, s.heldBytes = append(batch, *entry), s.heldBytes-len(entry.Route)
		} else {
			kept = append(kept, *entry)
		}
	}
	s.held, s.spare, s.released = kept, s.held, batch[count-1].Time
	return s.take(batch)
}
