package redisstore

import (
	"errors"
	"strings"

	"github.com/redis/go-redis/v9"
)

// The kinds of URL, as they are written after the plus sign in a scheme.
const (
	kindServer   = ""
	kindCluster  = "cluster"
	kindSentinel = "sentinel"
)

// target is what a URL names, without its credentials.
type target struct {
	kind    string
	tls     bool
	address string // the first one in the URL
}

// advice returns how to correct the URL, if an error shows that its scheme
// does not suit the server. Otherwise it returns "".
func (t target) advice(err error) string {
	mentions := func(text string) bool { return strings.Contains(err.Error(), text) }
	switch {
	case t.kind == kindSentinel && mentions("unknown command"):
		return "it is not a Sentinel; name the Sentinels, or use " + t.urlFor(kindServer)
	case t.kind == kindSentinel && errors.Is(err, redis.Nil):
		return "the Sentinels know no primary of that name; correct master_name"
	case t.kind != kindSentinel && mentions("unknown command"):
		return "if it is a Sentinel, use " + t.urlFor(kindSentinel) + "?master_name=NAME"
	case t.kind == kindCluster && mentions("cluster support disabled"):
		return "it is not in cluster mode; use " + t.urlFor(kindServer)
	case t.kind == kindServer && (mentions("CROSSSLOT") || mentions("in cluster mode") || isRedirect(err) || redis.IsClusterDownError(err)):
		return "it is in cluster mode; use " + t.urlFor(kindCluster)
	case t.kind == kindServer && mentions("DB index is out of range"): // Valkey 9 also says this in cluster mode.
		return "name a database that it has or, if it is in cluster mode, use " + t.urlFor(kindCluster)
	case t.kind == kindServer && redis.IsReadOnlyError(err):
		return "it is a replica; name the primary or its Sentinels"
	}
	return ""
}

// urlFor returns a URL of another kind for the same server.
func (t target) urlFor(kind string) string {
	scheme, address := "redis", t.address
	if t.tls {
		scheme = "rediss"
	}
	if kind != kindServer {
		scheme += "+" + kind
	}
	if strings.HasPrefix(address, "/") { // Only a standalone server can be named by its socket.
		address = "HOST:PORT"
	}
	return scheme + "://" + address
}
