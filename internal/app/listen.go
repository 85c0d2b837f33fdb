package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"syscall"
)

func (s *Server) listen(ctx context.Context) (err error) {
	if s.listener, err = s.openPort(ctx, s.settings.Listen); err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	s.URL = cmp.Or(s.settings.PublicURL, urlOf(s.listener))
	if s.settings.CheckListen == "" {
		return nil
	}
	if s.checkListener, err = s.openPort(ctx, s.settings.CheckListen); err != nil {
		return fmt.Errorf("--check-listen: %w", err)
	}
	return nil
}

func (s *Server) openPort(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("the address %s is already in use; stop what holds it, or choose another", address)
	} else if err != nil {
		return nil, fmt.Errorf("%w; write it as 127.0.0.1:8080 or :8080", err)
	}
	s.onClose(func() { _ = listener.Close() }) // it may already be closed by the shutdown
	return listener, nil
}

// Address returns the host and port that the server listens on.
func (s *Server) Address() string {
	return s.listener.Addr().String()
}

// CheckAddress returns the host and port of the check port, or "" without one.
func (s *Server) CheckAddress() string {
	if s.checkListener == nil {
		return ""
	}
	return s.checkListener.Addr().String()
}

// instanceName identifies this instance in the console.
func (s *Server) instanceName() string {
	host, _ := os.Hostname() // on failure, the port alone is the name
	_, port, _ := net.SplitHostPort(s.Address())
	return net.JoinHostPort(host, port)
}

// urlOf returns a URL that reaches the listener from this machine.
func urlOf(listener net.Listener) string {
	address := listener.Addr().(*net.TCPAddr).AddrPort()
	if address.Addr().IsUnspecified() {
		address = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), address.Port())
	}
	return "http://" + address.String()
}
