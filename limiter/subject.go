package limiter

import (
	"encoding/binary"
	"encoding/hex"
	"net/netip"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// Subject is whom a request is counted for. At least one field must be set.
// The values are stored unencrypted, so pass a key's id, never its secret.
type Subject struct {
	// Counters belong to Account, or to Key if there is no account, and survive a change
	// of plan. With neither, they belong to the plan.
	Account string
	Key     string
	User    string
	// IP is counted by address for IPv4 and by /64 network for IPv6.
	IP netip.Addr
}

// identity is the part of a subject that a rule counts.
type identity uint8

const (
	byKey identity = iota
	byAccount
	byUser
	byIP
	identities // the number of identities
)

func (s *Subject) identity(per Per) identity {
	switch {
	case per == PerIP && s.IP.IsValid():
		return byIP
	case per == PerUser && s.User != "":
		return byUser
	case per == PerAccount && s.Account != "":
		return byAccount
	case s.Key != "":
		return byKey
	case s.Account != "":
		return byAccount
	case s.User != "":
		return byUser
	}
	return byIP
}

// appendRecordName names the stored value that holds an identity's counters.
// Redis Cluster assigns a name to a slot by its hash tag, the part in braces, which is
// the same for all the records of one check:
//
//	{a:ACCOUNT}  {a:ACCOUNT}k:KEY  {a:ACCOUNT}u:USER  {k:KEY}i:ADDRESS
//	{p:PLAN/u:USER}   where the plan counts only users, or only addresses
//	{p:PLAN}u:USER    where it counts both
func (s *Subject) appendRecordName(name []byte, plan *Plan, who identity) []byte {
	name, complete := s.appendHashTag(name, plan, who)
	if complete {
		return name
	}
	return s.appendIdentity(name, who)
}

// appendHashTag appends the hash tag, and reports whether the tag alone names the record.
func (s *Subject) appendHashTag(name []byte, plan *Plan, who identity) (_ []byte, complete bool) {
	name = append(name, '{')
	switch {
	case s.Account != "":
		name = s.appendIdentity(name, byAccount)
		complete = who == byAccount
	case s.Key != "":
		name = s.appendIdentity(name, byKey)
	default:
		name = append(append(name, "p:"...), plan.name...)
		complete = !plan.mixesUserAndIP
		if complete {
			name = s.appendIdentity(append(name, '/'), who)
		}
	}
	return append(name, '}'), complete
}

func (s *Subject) appendIdentity(name []byte, who identity) []byte {
	switch who {
	case byKey:
		return kernel.AppendEscaped(append(name, "k:"...), s.Key)
	case byAccount:
		return kernel.AppendEscaped(append(name, "a:"...), s.Account)
	case byUser:
		return kernel.AppendEscaped(append(name, "u:"...), s.User)
	case byIP, identities:
	}
	return Network(s.IP).Addr().AppendTo(append(name, "i:"...))
}

// Network returns the addresses that a rule counts as one: an IPv4 address alone, or an IPv6 address's /64.
func Network(address netip.Addr) netip.Prefix {
	address = address.Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64)) // The length is always in range.
	return network
}

// appendRuleSuffix turns a subject's record name into the name of one counter's own record.
// Escaped text has "%" only before "7" or "2", so no name can collide with one that has a suffix.
func appendRuleSuffix(name []byte, counterID uint32) []byte {
	var id [4]byte
	binary.BigEndian.PutUint32(id[:], counterID)
	return hex.AppendEncode(append(name, "%rule:"...), id[:])
}
