package app

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/check/jwtauth"
	"github.com/quotaline/quotaline/internal/email"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/sso"
	"github.com/quotaline/quotaline/internal/write/configfile"
)

// Config holds the flags of `quotaline serve`, whose help describes them.
type Config struct {
	Listen         string
	CheckListen    string
	PublicURL      string
	DatabaseURL    string
	RedisURL       string
	RedisTimeout   time.Duration
	DataDir        string
	ConfigFile     string
	AdminToken     string
	TrustedProxies []string
	UsageDays      int
	ShutdownDelay  time.Duration
	Demo           bool

	JWTIssuer       string
	JWTAudience     string
	JWTKeysURL      string
	JWTAccountClaim string
	JWTUserClaim    string

	SMTPURL  string
	MailFrom string

	OIDCIssuer       string
	OIDCClientID     string
	OIDCClientSecret string
	OIDCAdminGroup   string
	OIDCViewerGroup  string
	NoPasswords      bool

	AllowPrivateWebhooks bool
}

func (c *Config) sso() sso.Config {
	return sso.Config{
		Issuer: c.OIDCIssuer, ClientID: c.OIDCClientID, ClientSecret: c.OIDCClientSecret, AdminGroup: c.OIDCAdminGroup, ViewerGroup: c.OIDCViewerGroup,
	}
}

func (c *Config) jwt() jwtauth.Config {
	return jwtauth.Config{Issuer: c.JWTIssuer, Audience: c.JWTAudience, JWKSURL: c.JWTKeysURL, AccountClaim: c.JWTAccountClaim, UserClaim: c.JWTUserClaim}
}

// Environment holds the dependencies that the caller provides to a server.
type Environment struct {
	// Out receives the startup messages for the operator and any printed mail, which can include secrets.
	Out io.Writer
	Log *slog.Logger
	// Now, if set, replaces the clocks of this machine and of Redis.
	Now       func() time.Time
	Passwords auth.Passwords
	// SlowQuery, if set, replaces the time above which pages reuse the result of a query.
	SlowQuery time.Duration
}

// settings is a validated Config, with its parsed values.
type settings struct {
	Config
	configText []byte
	adminToken model.Hash
	proxies    []netip.Prefix
	// mail is nil if the server sends none.
	mail email.Transport
}

// validate checks and parses the flags. With --smtp-url log, mail is printed to out.
func (c Config) validate(out io.Writer) (s settings, err error) {
	s.Config = c
	switch {
	case c.DatabaseURL != "" && c.RedisURL == "":
		return s, errors.New("--database-url needs --redis-url, or several instances would each count alone; " +
			"for a single process, pass `--redis-url memory`")
	case c.UsageDays < 1 || c.UsageDays > 36_500:
		return s, errors.New("--usage-days: must be from 1 to 36,500")
	case c.ShutdownDelay < 0:
		return s, errors.New("--shutdown-delay: must be zero or more, as in 5s")
	case c.RedisTimeout <= 0:
		return s, errors.New("--redis-timeout: must be above zero, as in 250ms")
	case c.NoPasswords && c.OIDCIssuer == "":
		return s, errors.New("--no-passwords needs --oidc-issuer, or nobody could sign in")
	}
	if c.AdminToken != "" {
		token := strings.TrimSpace(c.AdminToken)
		if err := model.CheckSecret(token); err != nil {
			return s, fmt.Errorf("--admin-token: %w", err)
		}
		s.adminToken = model.HashOf(token)
	}
	if s.PublicURL, err = parsePublicURL(c.PublicURL); err != nil {
		return s, fmt.Errorf("--public-url: %w", err)
	}
	if s.proxies, err = parseNetworks(c.TrustedProxies); err != nil {
		return s, fmt.Errorf("--trusted-proxies: %w", err)
	}
	if err := cmp.Or(c.jwt().Validate(), c.sso().Validate()); err != nil {
		return s, err
	}
	if c.Demo {
		s.SMTPURL = cmp.Or(c.SMTPURL, email.LogURL)
	}
	if s.mail, err = email.NewTransport(s.SMTPURL, c.MailFrom, out); err != nil {
		return s, err
	}
	if c.ConfigFile != "" {
		if s.configText, err = configfile.Read(c.ConfigFile); err != nil {
			return s, fmt.Errorf("--config: %w", err)
		}
	}
	if c.DataDir == "" && c.DatabaseURL == "" {
		s.DataDir, err = defaultDataDir(c.Demo)
	}
	return s, err
}

func parsePublicURL(text string) (string, error) {
	if err := model.CleanURL(&text); err != nil || text == "" {
		return "", err
	}
	parsed, _ := url.Parse(text)
	if strings.Trim(parsed.Path, "/") != "" || parsed.RawQuery != "" {
		return "", errors.New("cannot have a path; give Quotaline a host name of its own")
	}
	return parsed.Scheme + "://" + parsed.Host, nil
}

func parseNetworks(lists []string) (networks []netip.Prefix, _ error) {
	for text := range strings.FieldsSeq(strings.Join(lists, " ")) {
		network, err := netip.ParsePrefix(text)
		if address, addressErr := netip.ParseAddr(text); addressErr == nil {
			network, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%q is neither an address nor a network such as 10.0.0.0/8", text)
		}
		networks = append(networks, network)
	}
	return networks, nil
}

// defaultDataDir keeps a demo's data apart from real data.
func defaultDataDir(demo bool) (string, error) {
	name := "quotaline"
	if demo {
		name += "-demo"
	}
	if base := os.Getenv("XDG_DATA_HOME"); base != "" {
		return filepath.Join(base, name), nil
	}
	home, err := os.UserHomeDir()
	switch {
	case err != nil:
		return "", fmt.Errorf("pass --data-dir: %w", err)
	case runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Application Support", name), nil
	}
	return filepath.Join(home, ".local", "share", name), nil
}
