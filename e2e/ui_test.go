package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
)

// dashboard starts `hone ui`, and returns it with its address.
func (p *project) dashboard() (*process, string) {
	p.t.Helper()
	ui := p.start("ui", "--json")
	var printed struct{ URL string }
	eventually(p.t, "hone ui prints its address", func() bool { return json.Unmarshal([]byte(ui.stdout.String()), &printed) == nil })
	return ui, printed.URL
}

// fetch returns what the dashboard at that address answers for path.
func (p *project) fetch(address, path string) string {
	p.t.Helper()
	origin, token, _ := strings.Cut(address, "/#token=")
	request, _ := http.NewRequest(http.MethodGet, origin+path, nil)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestReportAndDashboard(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.hone("report").exits(2, "nothing has been run here yet")
	s := p.run(byIteration(set(80), set(95)), 2).finishes()

	p.hone("report", "--format", "md").exits(0, "**20.0% better**", "score 100 → 80", "| 1 | idea 1 | 80 |", "Discarded: 1 not better.")
	page := p.hone("report").exits(0, "<!doctype html>", `<span class="remove">-100`, `class="add">&#43;80`, "idea 2").stdout
	lacks(t, page, `class="add">&#43;95`, "prompt.md", p.Dir)
	p.hone("report", "-o", "out/chart.svg").exits(0, p.Path("out/chart.svg"))
	contains(t, p.Read("out/chart.svg"), `<svg xmlns="http://www.w3.org/2000/svg"`, "20.0% better")
	p.hone("report", "--format", "pdf").exits(2, "html, md or svg")
	p.hone("ui", "--run", "missing").exits(2, "no such run")

	ui, address := p.dashboard()
	origin, _, _ := strings.Cut(address, "/#token=")
	contains(t, p.fetch(address, "/api/runs/"+s.RunID+"/details/2"), "idea 2", "not better", "&#43;95</span>", "prompt.md")

	p.hone("ui", "--port", origin[strings.LastIndex(origin, ":")+1:]).exits(2, "choose another --port")
	ui.signal(syscall.SIGTERM)
	ui.wait().exits(0)
}
