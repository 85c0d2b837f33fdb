package accesslog

import (
	"slices"
	"strings"
)

// fieldName makes "Client IP", "client-ip" and "$client_ip" the same.
func fieldName(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" \u00a0_-.$@#", r) {
			return -1
		}
		return r
	}, strings.ToLower(strings.TrimSpace(name)))
}

// role is what a field means, whatever a format calls it.
type role int

const (
	roleOther role = iota
	roleSubject
	roleAddress
	roleKey
	roleAccount
	roleUser
	roleTime
	roleDate
	roleMethod
	roleRoute
	roleCost
	roleReferer
	roleAgent
	roleForwardedFor
	roleHost
	roleCookie
)

// spellings lists the names of each role as [fieldName] writes them, the surest first.
var spellings = map[role][]string{
	roleSubject: {"subject"},
	roleAddress: {
		"clientip", "ip", "ipaddress", "clientaddress", "clientaddr", "remoteaddr", "remoteaddress", "remoteip", "sourceip", "address",
		"cip", "downstreamremoteaddress",
	},
	roleKey:     {"key", "apikey", "keyid"},
	roleAccount: {"account", "accountid", "customer", "customerid", "client", "clientid"},
	roleUser:    {"user", "userid", "username", "remoteuser", "csusername"},
	roleTime: {
		"timestamp", "datetime", "date/time", "time", "ts", "eventtime", "createdat", "timelocal", "timeiso8601",
		"starttime", "requesttime",
	},
	roleDate:   {"date", "day"},
	roleMethod: {"method", "httpmethod", "requestmethod", "verb", "csmethod"},
	roleRoute: {
		"route", "path", "uri", "url", "requesturi", "requestpath", "endpoint", "request",
		"csuristem", "csuri", "xenvoyoriginpath",
	},
	roleCost:         {"cost"},
	roleReferer:      {"referer", "referrer", "httpreferer"},
	roleAgent:        {"useragent", "agent", "httpuseragent"},
	roleForwardedFor: {"xforwardedfor", "forwardedfor", "httpxforwardedfor"},
	roleHost:         {"host", "authority", ":authority", "cshost"},
	roleCookie:       {"cookie"},
}

// roleOf returns the role that a name usually has.
func roleOf(name string) role {
	name = fieldName(name)
	for r, names := range spellings {
		if slices.Contains(names, name) {
			return r
		}
	}
	return roleOther
}

// of returns the name that was given for a role, or "".
func (n FieldNames) of(r role) string {
	switch r {
	case roleTime:
		return n.Time
	case roleAddress:
		return n.Address
	case roleMethod:
		return n.Method
	case roleRoute:
		return n.Route
	case roleCost:
		return n.Cost
	default:
		return ""
	}
}

// subjectField is the field that is counted.
type subjectField struct {
	name string
	role role
	// isClient says that the field stands for the client by default, and so must
	// hold an address or a host name. One that the user names may hold hashes.
	isClient bool
}

// subjectFieldNamed returns the field that [Options.Subject] names.
func subjectFieldNamed(name string) subjectField {
	if name == "" {
		return defaultSubjectField(roleAddress)
	}
	return subjectField{name: name, role: roleOf(name)}
}

// defaultSubjectField returns the field of a role that is counted when none is named.
func defaultSubjectField(r role) subjectField {
	if r == roleAddress || r == roleForwardedFor {
		return subjectField{name: "address", role: roleAddress, isClient: true}
	}
	return subjectField{role: r}
}
