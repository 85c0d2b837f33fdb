package main

import (
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/app"
)

type serve struct {
	Listen         string        `default:"127.0.0.1:8080" help:"HTTP address."`
	CheckListen    string        `placeholder:"ADDRESS" help:"A second, faster address that serves only /check and the probes, such as 127.0.0.1:8081."`
	PublicURL      string        `placeholder:"URL" help:"Base of links; https makes cookies Secure. By default from --listen."`
	DatabaseURL    string        `placeholder:"URL" help:"Postgres. By default a private one under --data-dir."`
	RedisURL       string        `placeholder:"URL" help:"redis://, redis+cluster://, redis+sentinel://, the same with rediss for TLS, or 'memory' for a single process. By default a private Redis."`
	RedisTimeout   time.Duration `default:"250ms" help:"The longest that a check waits for a Redis that has stopped answering."`
	DataDir        string        `placeholder:"DIR" help:"For the private servers. By default in the user's data folder."`
	ConfigFile     string        `name:"config" placeholder:"FILE" help:"A config file, applied at start if it differs from the one last applied this way."`
	AdminToken     string        `placeholder:"TOKEN" help:"An admin token for automation, 16 characters or more."`
	TrustedProxies []string      `placeholder:"CIDR" help:"Networks whose X-Forwarded-For is trusted."`
	UsageDays      int           `default:"400" help:"How many days of usage history to keep."`
	ShutdownDelay  time.Duration `default:"2s" help:"With --database-url: how long to keep serving after SIGTERM, while /readyz sends load balancers elsewhere."`
	Demo           bool          `help:"Add sample plans and accounts, with traffic. Refused on a database that holds other data."`

	JWTIssuer       string `name:"jwt-issuer" placeholder:"URL" help:"Let gateways identify callers by this issuer's JWTs. Needs --jwt-audience."`
	JWTAudience     string `name:"jwt-audience" placeholder:"TEXT" help:"The audience that a JWT must have."`
	JWTKeysURL      string `name:"jwt-jwks-url" placeholder:"URL" help:"The issuer's signing keys. By default from its discovery document."`
	JWTAccountClaim string `name:"jwt-account-claim" default:"sub" help:"The claim that holds the account's external_id."`
	JWTUserClaim    string `name:"jwt-user-claim" placeholder:"CLAIM" help:"The claim that holds the user, for rules per user."`

	SMTPURL  string `name:"smtp-url" placeholder:"URL" help:"Send mail through smtp://USER:PASSWORD@HOST:587 or smtps://…, or print it with 'log'. Customers can then sign in by email."`
	MailFrom string `placeholder:"ADDRESS" help:"The sender of mail, such as api@example.com."`

	OIDCIssuer       string `name:"oidc-issuer" placeholder:"URL" help:"Let operators sign in through this OpenID Connect provider. Its redirect URI is /console/sso/callback under --public-url."`
	OIDCClientID     string `name:"oidc-client-id" placeholder:"ID" help:"Quotaline's client at that provider."`
	OIDCClientSecret string `name:"oidc-client-secret" placeholder:"SECRET" help:"That client's secret, unless it is a public client."`
	OIDCAdminGroup   string `name:"oidc-admin-group" placeholder:"GROUP" help:"Admit this group's members as admins, without an invitation."`
	OIDCViewerGroup  string `name:"oidc-viewer-group" placeholder:"GROUP" help:"Admit this group's members as viewers, without an invitation."`
	NoPasswords      bool   `help:"Let operators sign in by single sign-on alone."`

	AllowPrivateWebhooks bool `help:"Let webhooks reach private, loopback and link-local addresses."`
}

func (s *serve) Run(ctx context.Context) error {
	server, err := app.Open(ctx, app.Config(*s), environment)
	if err != nil {
		return err
	}
	return server.Run(ctx)
}
