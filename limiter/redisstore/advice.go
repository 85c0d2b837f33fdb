package redisstore

import (
	"errors"
	"strings"

	"github.com/redis/go-redis/v9"
)

// The kinds of URL, as they stand after the plus in a scheme.
const (
	kindServer   = ""
	kindCluster  = "cluster"
	kindSentinel = "sentinel"
)

// target is what a URL names, without its credentials.
type target struct {
	kind    string
	tls     bool
	address string // the first
}

// advice returns how to correct the URL, if an error shows that it names another
// kind of server than it says.
func (t target) advice(err error) string {
	says := func(text string) bool { return strings.Contains(err.Error(), text) }
	switch {
	case t.kind == kindSentinel && says("unknown command"):
		return "it is not a Sentinel; name the Sentinels, or use " + t.as(kindServer)
	case t.kind == kindSentinel && errors.Is(err, redis.Nil):
		return "the Sentinels know no primary of that name; correct master_name"
	case t.kind != kindSentinel && says("unknown command"):
		return "if it is a Sentinel, use " + t.as(kindSentinel) + "?master_name=NAME"
	case t.kind == kindCluster && says("cluster support disabled"):
		return "it is not in cluster mode; use " + t.as(kindServer)
	case t.kind == kindServer && (says("CROSSSLOT") || says("in cluster mode") || isRedirect(err) || redis.IsClusterDownError(err)):
		return "it is in cluster mode; use " + t.as(kindCluster)
	case t.kind == kindServer && says("DB index is out of range"): // as Valkey 9 says in cluster mode too
		return "name a database that it has or, if it is in cluster mode, use " + t.as(kindCluster)
	case t.kind == kindServer && redis.IsReadOnlyError(err):
		return "it is a replica; name the primary or its Sentinels"
	}
	return ""
}

// as returns a URL of another kind for the same server.
func (t target) as(kind string) string {
	scheme, address := "redis", t.address
	if t.tls {
		scheme = "rediss"
	}
	if kind != kindServer {
		scheme += "+" + kind
	}
	if strings.HasPrefix(address, "/") { // only a single server can be named by its socket
		address = "HOST:PORT"
	}
	return scheme + "://" + address
}
