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
)

// spellings lists the names of each role as [fieldName] writes them, the surest first.
var spellings = map[role][]string{
	roleSubject:      {"subject"},
	roleAddress:      {"clientip", "ip", "ipaddress", "clientaddress", "clientaddr", "remoteaddr", "remoteaddress", "remoteip", "sourceip", "address"},
	roleKey:          {"key", "apikey", "keyid"},
	roleAccount:      {"account", "accountid", "customer", "customerid", "client", "clientid"},
	roleUser:         {"user", "userid", "username", "remoteuser"},
	roleTime:         {"timestamp", "datetime", "date/time", "time", "ts", "eventtime", "createdat", "timelocal", "timeiso8601", "requesttime"},
	roleDate:         {"date", "day"},
	roleMethod:       {"method", "httpmethod", "requestmethod", "verb"},
	roleRoute:        {"route", "path", "uri", "url", "requesturi", "requestpath", "endpoint", "request"},
	roleCost:         {"cost"},
	roleReferer:      {"referer", "referrer", "httpreferer"},
	roleAgent:        {"useragent", "agent", "httpuseragent"},
	roleForwardedFor: {"xforwardedfor", "forwardedfor", "httpxforwardedfor"},
}

// roleOf returns the role that [Options.Subject] names.
func roleOf(subject string) role {
	if subject == "" {
		return roleAddress
	}
	name := fieldName(subject)
	for r, names := range spellings {
		if slices.Contains(names, name) {
			return r
		}
	}
	return roleOther
}
