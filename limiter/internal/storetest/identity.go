package storetest

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/limiter"
)

func perSelectsTheCounter(t *testing.T, store limiter.Store) {
	home, away := netip.MustParseAddr("198.51.100.1"), netip.MustParseAddr("198.51.100.2")
	type subject = limiter.Subject
	for _, test := range []struct {
		per           limiter.Per
		first, second subject
		shared        bool
	}{
		{limiter.PerKey, subject{Account: "a", Key: "1", User: "u"}, subject{Account: "a", Key: "1", IP: away}, true},
		{limiter.PerKey, subject{Account: "a", Key: "1"}, subject{Account: "a", Key: "2"}, false},
		{limiter.PerKey, subject{Account: "a", User: "u"}, subject{Account: "a", User: "v"}, true},
		{limiter.PerKey, subject{IP: home}, subject{IP: away}, false},
		{limiter.PerAccount, subject{Account: "a", Key: "1"}, subject{Account: "a", Key: "2"}, true},
		{limiter.PerAccount, subject{Account: "a"}, subject{Account: "b"}, false},
		{limiter.PerUser, subject{Account: "a", Key: "1", User: "u"}, subject{Account: "a", Key: "2", User: "u"}, true},
		{limiter.PerUser, subject{Account: "a", User: "u"}, subject{Account: "b", User: "u"}, false},
		{limiter.PerUser, subject{Account: "a", Key: "1", IP: home}, subject{Account: "a", Key: "1", IP: away}, true},
		{limiter.PerUser, subject{User: "u", IP: home}, subject{User: "u", IP: away}, true},
		{limiter.PerUser, subject{User: "u"}, subject{User: "U"}, false},
		{limiter.PerIP, subject{User: "u", IP: home}, subject{User: "v", IP: home}, true},
		{limiter.PerIP, subject{Account: "a", IP: home}, subject{Account: "b", IP: home}, false},
		{limiter.PerIP, subject{User: "u"}, subject{User: "u"}, true},
	} {
		once := rule(1, time.Hour)
		once.Per = test.per
		// Plans that count both users and addresses name their records differently.
		user, address := rule(9, time.Second), rule(9, time.Minute)
		user.Per, address.Per = limiter.PerUser, limiter.PerIP
		for _, rules := range [][]limiter.Rule{{once}, {once, user, address}} {
			s := newFixture(t, store, rules...)
			unique := s.request.Account
			checkAs := func(who subject) bool {
				s.request.Subject = who
				if who.Account != "" {
					s.request.Account += unique
				}
				return s.check().Allowed
			}
			assert.True(t, checkAs(test.first), "%+v", test)
			assert.Equal(t, !test.shared, checkAs(test.second), "%+v", test)
		}
	}
}

func addressesAreNormalised(t *testing.T, store limiter.Store) {
	perAddress := rule(1, time.Hour)
	perAddress.Per = limiter.PerIP
	s := newFixture(t, store, perAddress)
	for _, forms := range [][]string{
		{"2001:db8:0:1::1", "2001:DB8:0:1:ffff:ffff:ffff:ffff", "2001:db8::1:0:0:0:9%eth0"},
		{"2001:db8:0:2::1"},
		{"198.51.100.7", "::ffff:198.51.100.7"},
		{"::ffff:198.51.100.8"},
	} {
		for i, form := range forms {
			s.request.Subject = limiter.Subject{IP: netip.MustParseAddr(form)}
			assert.Equal(t, i == 0, s.check().Allowed, form)
		}
	}
}

func recordNamesCannotCollide(t *testing.T, store limiter.Store) {
	perUser := rule(1, time.Hour)
	perUser.Per = limiter.PerUser
	s := newFixture(t, store, perUser)
	account := s.request.Account
	for _, subject := range []limiter.Subject{
		{Account: account, User: "x}u:y"},
		{Account: account + "}u:x", User: "y"},
		{Account: account, User: "x%7du:y"},
		{Account: account, User: "{}"},
		{Account: account, User: "\x00\xff\r\n"},
	} {
		s.request.Subject = subject
		assert.Equal(t, 1, s.countAllowed(2), "%q", subject)
	}
}
