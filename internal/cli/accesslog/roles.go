package accesslog

import (
	"slices"
	"strings"
)

// normalizeName maps "Client IP", "client-ip" and "$client_ip" to the same name.
func normalizeName(name string) string {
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

// usualNames lists the normalized field names for each role, in order of preference.
var usualNames = map[role][]string{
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
	name = normalizeName(name)
	for r, names := range usualNames {
		if slices.Contains(names, name) {
			return r
		}
	}
	return roleOther
}

// subjectField is the field that identifies the subject.
type subjectField struct {
	name string
	role role
	// requiresAddress is true if the field was chosen by default to identify the client, and so must
	// hold an IP address or a host name. A field that the user names may hold anything, such as hashes.
	requiresAddress bool
}

// subjectFieldNamed returns the field that [Options.Subject] names.
func subjectFieldNamed(name string) subjectField {
	if name == "" {
		return defaultSubjectField(roleAddress)
	}
	return subjectField{name: name, role: roleOf(name)}
}

// defaultSubjectField returns the subject field for a role when the options name no subject.
func defaultSubjectField(r role) subjectField {
	if r == roleAddress || r == roleForwardedFor {
		return subjectField{name: "address", role: roleAddress, requiresAddress: true}
	}
	return subjectField{role: r}
}
