//go:build compat

package layers_test

import (
	"net"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/mailtest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestMailpitTakesMailOnlyWithTLSAndThePassword(t *testing.T) {
	const user, password = "quotaline@example.com", "p@ss/word#1"
	for scheme, requirement := range map[string]string{"smtp": "--smtp-require-starttls", "smtps": "--smtp-require-tls"} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			certificate, smtpAddress, apiAddress := testenv.NewCertificate(t), testenv.FreeAddress(t), testenv.FreeAddress(t)
			startProgram(t, testenv.Folder(t), "mailpit", "--smtp", smtpAddress, "--listen", apiAddress, "--disable-version-check", "--smtp-disable-rdns",
				"--smtp-tls-cert", certificate.File, "--smtp-tls-key", certificate.KeyFile, requirement,
				"--smtp-auth-file", harness.WriteTempFile(t, user+":"+password+"\n"))
			harness.WaitUntil(t, "mailpit to listen", func() bool {
				ready, _ := send(t.Context(), "127.0.0.1", "GET "+apiAddress+"/readyz", "")
				return ready.status == http.StatusOK && isListening(t, smtpAddress)
			})
			// attempt returns the error of a test message, which must not hold the password.
			attempt := func(login *url.Userinfo, trusted *testenv.Certificate) (failure string) {
				smtpURL := url.URL{Scheme: scheme, User: login, Host: smtpAddress}
				server := harness.NewStores(t).Serve("--mail-from", mailtest.From).Env("QUOTALINE_SMTP_URL="+smtpURL.String(), "SSL_CERT_FILE="+trusted.File).Start(t)
				server.Admin(t, http.MethodPost, "/mail/test", `{"to": "ann@example.com"}`)
				harness.WaitUntil(t, "the attempt", func() bool {
					attempts := harness.Decode[struct{ Items []model.Mail }](t, server.Admin(t, http.MethodGet, "/mail", "")).Items[0].Attempts
					if len(attempts) > 0 {
						failure = attempts[0].Error
					}
					return len(attempts) > 0
				})
				assert.NotContains(t, failure+server.Stderr(), "word#1")
				return failure
			}

			assert.Contains(t, attempt(url.UserPassword(user, password), testenv.NewCertificate(t)), "certificate")
			assert.Contains(t, attempt(url.UserPassword(user, "wrong-word#1"), certificate), "535")
			assert.Contains(t, attempt(nil, certificate), "530")
			assert.Empty(t, attempt(url.UserPassword(user, password), certificate))

			inbox, err := send(t.Context(), "127.0.0.1", "GET "+apiAddress+"/api/v1/messages", "")
			require.NoError(t, err)
			type received struct{ Subject, Username string }
			assert.Equal(t, []received{{"A test of mail from Quotaline", user}}, harness.Decode[struct{ Messages []received }](t, []byte(inbox.body)).Messages)
		})
	}
}

func isListening(t *testing.T, address string) bool {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	return err == nil && conn.Close() == nil
}
