package redisstore

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

func (s *Store) connect(redisURL string) (_ topology, err error) {
	defer func() {
		if _, malformed := errors.AsType[*url.Error](err); malformed { // The error's text would include the password.
			err = errors.New("it is malformed; percent-encode special characters in the password, and give further servers as ?addr=host:port")
		}
	}()
	scheme, rest, hasScheme := strings.Cut(redisURL, "://")
	if !hasScheme {
		return nil, errors.New("write it as redis://host:6379")
	}
	transport, kind, _ := strings.Cut(strings.ToLower(scheme), "+")
	redisURL = transport + "://" + rest
	switch kind {
	case kindServer:
		return s.connectServer(redisURL)
	case kindCluster:
		return s.connectCluster(redisURL)
	case kindSentinel:
		return s.connectSentinels(redisURL)
	}
	return nil, fmt.Errorf("the scheme must be redis, redis+cluster or redis+sentinel, or one of these with rediss for TLS, not %q", scheme)
}

func (s *Store) connectServer(redisURL string) (topology, error) {
	settings, err := redis.ParseURL(redisURL)
	if err != nil {
		return nil, err
	}
	s.target = target{kind: kindServer, tls: settings.TLSConfig != nil, address: settings.Addr}
	return single{newShard(s, settings.Addr, s.newClient(*settings), nil)}, nil
}

func (s *Store) newClient(settings redis.Options) *redis.Client {
	// go-redis would re-send a script that Redis may already have run.
	settings.MaxRetries, settings.DialerRetries, settings.PipelinePoolSize = -1, 1, -1
	// Each call's context carries the only deadline.
	settings.ContextTimeoutEnabled = true
	settings.ReadTimeout, settings.WriteTimeout, settings.DialTimeout = -1, -1, s.dialTimeout()
	settings.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	return redis.NewClient(&settings)
}

// dialTimeout lets a slow handshake finish, so that the next call can use the connection.
func (s *Store) dialTimeout() time.Duration {
	return max(s.timeout, time.Second)
}

func (s *Store) connectSentinels(redisURL string) (topology, error) {
	settings, err := redis.ParseFailoverURL(redisURL)
	if err != nil {
		return nil, err
	}
	if settings.MasterName == "" {
		return nil, errors.New("add ?master_name=NAME, as the Sentinels call the primary")
	}
	if settings.TLSConfig != nil {
		settings.TLSConfig.ServerName = "" // Each server is verified under its own address.
	}
	settings.ReplicaOnly, settings.RouteByLatency, settings.RouteRandomly = false, false, false
	// newClient explains these settings.
	settings.MaxRetries, settings.DialerRetries, settings.PipelinePoolSize = -1, 1, -1
	settings.ContextTimeoutEnabled = true
	settings.ReadTimeout, settings.WriteTimeout, settings.DialTimeout = -1, -1, s.dialTimeout()
	s.target = target{kind: kindSentinel, tls: settings.TLSConfig != nil, address: settings.SentinelAddrs[0]}
	return single{newShard(s, settings.MasterName, redis.NewFailoverClient(settings), nil)}, nil
}

func (s *Store) connectCluster(redisURL string) (topology, error) {
	o, err := redis.ParseClusterURL(redisURL)
	if err != nil {
		return nil, err
	}
	s.target = target{kind: kindCluster, tls: o.TLSConfig != nil, address: o.Addrs[0]}
	return newCluster(s, o.Addrs, redis.Options{
		Username: o.Username, Password: o.Password, TLSConfig: o.TLSConfig, Protocol: o.Protocol, ClientName: o.ClientName,
		DisableIdentity: o.DisableIdentity, ConnMaxLifetime: o.ConnMaxLifetime, ConnMaxIdleTime: o.ConnMaxIdleTime,
	}), nil
}

// single is the topology of a standalone server, or of the primary that Sentinels name.
type single struct {
	*shard
}

func (s single) route([]byte) (*shard, uint16) { return s.shard, 0 }

func (s single) primaries() []*shard { return []*shard{s.shard} }

func (single) discover(context.Context) error { return nil }
