package cluster

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestTLSAndTheAPIKeyComeFromTemporalsSettings(t *testing.T) {
	var authorization atomic.Value
	gate := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		authorization.Store(r.Header.Get("Authorization"))
		w.WriteHeader(http.StatusUnauthorized)
	}))
	gate.EnableHTTP2, gate.TLS = true, &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	gate.StartTLS()
	defer gate.Close()

	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "TEMPORAL_") {
			t.Setenv(name, "") // so that it is restored
			_ = os.Unsetenv(name)
		}
	}
	profile := filepath.Join(t.TempDir(), "temporal.toml")
	if err := os.WriteFile(profile, []byte("[profile.default]\napi_key = 'dummy'\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TEMPORAL_CONFIG_FILE", profile)
	t.Setenv("TEMPORAL_ADDRESS", gate.Listener.Addr().String())
	key, err := x509.MarshalPKCS8PrivateKey(gate.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	// One certificate serves both ends.
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gate.Certificate().Raw}))
	t.Setenv("TEMPORAL_TLS_SERVER_CA_CERT_DATA", certificate)
	t.Setenv("TEMPORAL_TLS_CLIENT_CERT_DATA", certificate)
	t.Setenv("TEMPORAL_TLS_CLIENT_KEY_DATA", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))

	_, err = dial(t.Context(), "hone", "")
	wantError(t, err, gate.Listener.Addr().String())
	if got := authorization.Load(); got != "Bearer dummy" {
		t.Errorf("the server got the authorization %q", got)
	}
}
