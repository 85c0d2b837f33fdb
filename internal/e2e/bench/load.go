package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// load is what a server got through in one turn.
type load struct {
	checks  int64
	elapsed time.Duration
}

func (l load) rate() float64 { return float64(l.checks) / l.elapsed.Seconds() }

// generate keeps one check of a random key in flight on each connection. It
// shares the CPUs with the server, so it does without net/http.
func generate(ctx context.Context, address string, duration time.Duration) (load, error) {
	clients, ctx := errgroup.WithContext(ctx)
	conns := make([]net.Conn, connections)
	for n := range conns {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return load{}, err
		}
		defer conn.Close()
		// An interruption or a server that hangs must not leave a client blocked.
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		if err := conn.SetDeadline(time.Now().Add(duration + patience)); err != nil {
			return load{}, err
		}
		conns[n] = conn
	}

	var (
		all    = requests(address)
		checks atomic.Int64
		over   atomic.Bool
		start  = time.Now()
	)
	defer time.AfterFunc(duration, func() { over.Store(true) }).Stop()
	for _, conn := range conns {
		clients.Go(func() error {
			buffer, done := make([]byte, 4096), int64(0)
			for ; !over.Load(); done++ {
				if _, err := conn.Write(all[rand.IntN(len(all))]); err != nil {
					return err
				}
				if err := readAllowed(conn, buffer); err != nil {
					return err
				}
			}
			checks.Add(done)
			return nil
		})
	}
	err := clients.Wait()
	return load{checks: checks.Load(), elapsed: time.Since(start)}, err
}

// readAllowed reads one response, which must be a 200 that is not degraded.
func readAllowed(conn io.Reader, buffer []byte) error {
	for filled := 0; filled < len(buffer); {
		n, err := conn.Read(buffer[filled:])
		if err != nil {
			return err
		}
		filled += n
		head, body, whole := bytes.Cut(buffer[:filled], []byte("\r\n\r\n"))
		if !whole {
			continue
		}
		length, err := contentLength(head)
		switch {
		case err == nil && len(body) < length:
			continue
		case err != nil, !bytes.HasPrefix(head, []byte("HTTP/1.1 200 ")), bytes.Contains(body, []byte(`"degraded"`)):
			return fmt.Errorf("not a plain 200:\n%s", buffer[:filled])
		}
		return nil
	}
	return io.ErrShortBuffer
}

func contentLength(head []byte) (int, error) {
	_, rest, _ := bytes.Cut(head, []byte("Content-Length: "))
	digits, _, _ := bytes.Cut(rest, []byte("\r"))
	return strconv.Atoi(string(digits))
}
