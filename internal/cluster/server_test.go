package cluster

import (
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
	gate.EnableHTTP2 = true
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
	t.Setenv("TEMPORAL_TLS_SERVER_CA_CERT_DATA", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gate.Certificate().Raw})))

	_, err := dial(t.Context(), "hone", "")
	wantError(t, err, gate.Listener.Addr().String())
	if got := authorization.Load(); got != "Bearer dummy" {
		t.Errorf("the server got the authorization %q", got)
	}
}
