package httpapi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/trust/bearer"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func user(t *testing.T, o docket.Options) *docket.Docket {
	o.Home, o.Dir = t.TempDir(), t.TempDir()
	d := must(docket.Open(o))
	t.Cleanup(func() { d.Close() })
	return d
}

// A site is a server on loopback, whose handler a test can replace.
type site struct {
	*testing.T
	*httptest.Server
	d       *docket.Docket
	handler atomic.Value
	token   string // an admin's
}

func handlerOf(t *testing.T, d *docket.Docket, change func(*Options)) http.HandlerFunc {
	o := Options{Limits: DefaultLimits(), Log: slog.New(slog.DiscardHandler)}
	if change != nil {
		change(&o)
	}
	return must(New(t.Context(), d, o)).ServeHTTP
}

func newSite(t *testing.T, change func(*Options)) *site {
	s := &site{T: t, d: user(t, docket.Options{})}
	s.token = s.bearer("root", docket.RightAdmin)
	s.handler.Store(handlerOf(t, s.d, change))
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.handler.Load().(http.HandlerFunc)(w, r) }))
	t.Cleanup(s.Close)
	return s
}

func (s *site) bearer(name string, right docket.Right) string {
	return must(s.d.AddBearer(s.Context(), docket.AddBearerRequest{Name: name, Right: right})).Secret
}

// post sends a request with headers as name, value, …, and returns the answer.
func (s *site) post(path, body string, headers ...string) (int, string) {
	request := must(http.NewRequest(http.MethodPost, s.URL+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+s.token)
	for header := range slices.Chunk(headers, 2) {
		if request.Header.Set(header[0], header[1]); header[0] == "Host" {
			request.Host = header[1]
		}
	}
	response, err := s.Client().Do(request)
	if err != nil {
		s.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func (s *site) expect(want int, path, body string, headers ...string) string {
	s.Helper()
	status, answer := s.post(path, body, headers...)
	if status != want {
		s.Errorf("%s %.100s %q: status %d, want %d: %.300s", path, body, headers, status, want, answer)
	}
	return answer
}

func TestTheDescriptionCoversEveryRoute(t *testing.T) {
	data := must(describe("test"))
	var description struct {
		Paths      map[string]json.RawMessage
		Components struct{ Schemas map[string]json.RawMessage }
	}
	if err := json.Unmarshal(data, &description); err != nil {
		t.Fatal(err)
	}
	for _, op := range operations() {
		if description.Paths["/v1/"+op.Name] == nil {
			t.Errorf("%s is missing", op.Name)
		}
	}
	for _, ref := range regexp.MustCompile(`#/components/schemas/([^"]+)`).FindAllSubmatch(data, -1) {
		if description.Components.Schemas[string(ref[1])] == nil {
			t.Errorf("%s is not defined", ref[1])
		}
	}
	if fact := description.Components.Schemas["Fact"]; !bytes.Contains(fact, []byte(`"token":{"type":"string"}`)) || !bytes.Contains(fact, []byte(`"value":true`)) {
		t.Errorf("a token is text, and a value is any JSON: %s", fact)
	}
}

func TestEachOperationNeedsItsRight(t *testing.T) {
	s := newSite(t, nil)
	tokens := map[docket.Right]string{docket.RightRead: s.bearer("r", docket.RightRead), docket.RightWrite: s.bearer("w", docket.RightWrite)}
	open := newSite(t, func(o *Options) { o.PublicRead = true })
	for _, op := range operations() {
		path := "/v1/" + op.Name
		s.expect(http.StatusUnauthorized, path, "{}", "Authorization", "")
		if status, answer := s.post(path, "{}"); status != http.StatusOK && status != http.StatusBadRequest && status != http.StatusNotFound {
			t.Errorf("%s: %d %s", path, status, answer)
		}
		for right, token := range tokens {
			if status, _ := s.post(path, "{}", "Authorization", "Bearer "+token); (status == http.StatusForbidden) == right.Includes(op.Right) {
				t.Errorf("%s with the right to %s: %d", path, right, status)
			}
		}
		if status, _ := open.post(path, "{}", "Authorization", ""); (status == http.StatusUnauthorized) == (op.Right == docket.RightRead) {
			t.Errorf("%s in public: %d", path, status)
		}
	}
}

func TestRevokingItsKeyEndsAToken(t *testing.T) {
	s := newSite(t, nil)
	stolen := "Bearer " + s.bearer("agent", docket.RightWrite)
	key := strings.Fields(must(s.d.Bearers(t.Context())).Tokens[1].Trust)[1]
	const write = `{"subject":"a","property":"b","value":1}`
	s.expect(200, "/v1/record", write, "Authorization", stolen)
	s.expect(400, "/v1/key/revoke", "{}")
	s.expect(200, "/v1/key/revoke", fmt.Sprintf(`{"key":%q}`, key))
	time.Sleep(bearer.Lag)
	s.expect(401, "/v1/record", write, "Authorization", stolen)
	if answer := s.expect(200, "/v1/trust", ""); !strings.Contains(answer, "revoked "+key) || !strings.Contains(answer, `"file":""`) {
		t.Error(answer)
	}
}

func TestHostAndOrigin(t *testing.T) {
	s := newSite(t, func(o *Options) { o.Names, o.Origins = []string{"docket.test"}, []string{"https://app.test"} })
	for _, c := range []struct {
		header, value string
		want          int
	}{
		{"Host", "localhost:1", 200}, {"Host", "Docket.test", 200}, {"Host", "[::1]:80", 200}, {"Host", "rebound.test", 403}, {"Host", "localhost.evil.test", 403},
		{"Origin", s.URL, 200}, {"Origin", "https://app.test", 200}, {"Origin", "https://evil.test", 403}, {"Origin", "null", 403}, {"Origin", "http://127.0.0.1:1", 403},
	} {
		s.expect(c.want, "/v1/info", "", c.header, c.value)
	}
}

func TestACallerReachesNoFileAndNoHost(t *testing.T) {
	var reached atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { reached.Store(true); fmt.Fprint(w, "7") }))
	defer other.Close()
	s := newSite(t, nil)
	const secret = "id,v\nswordfish,1\n"
	file := filepath.Join(s.d.Root(), "secret.csv")
	if err := os.WriteFile(file, []byte(secret), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{file, "secret.csv", other.URL, "git:HEAD:secret.csv", "-"} {
		for _, request := range []string{
			`observe {"source":%q}`, `observe {"source":%q,"select":"pixel:1,1"}`, `import {"source":%q,"subject_column":"id"}`,
			`check {"proof_source":%q}`, `check {"proof":"AA==","source_root":%q}`, `check/table {"table":{"source":%q}}`,
			`ensure {"subject":"a","property":"b","source":%q}`, `run/start {"item":"i","artifacts":{"a":%q}}`,
			`earth/survey {"products":["ndvi"],"file":{"source":%q}}`,
			`check/emem {"tokens":["emem:fact:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"],"from":%q}`,
		} {
			operation, body, _ := strings.Cut(fmt.Sprintf(request, name), " ")
			status, answer := s.post("/v1/"+operation, body)
			if status == http.StatusOK && !strings.Contains(answer, "undecided") || status >= 500 || strings.Contains(answer, "swordfish") || strings.Contains(answer, "no field") {
				t.Errorf("%s %s: %d %s", operation, body, status, answer)
			}
		}
	}
	if reached.Load() {
		t.Error("the server contacted a host")
	}
	allowed := newSite(t, func(o *Options) { o.Root, o.Hosts = s.d.Root(), []string{other.Listener.Addr().String()} })
	allowed.expect(200, "/v1/observe", fmt.Sprintf(`{"source":%q}`, other.URL))
	allowed.expect(200, "/v1/observe", fmt.Sprintf(`{"source":%q}`, file))
}

func TestLimits(t *testing.T) {
	s := newSite(t, func(o *Options) { o.MaxBody, o.Timeout, o.InFlight = 100, 300*time.Millisecond, 1 })
	s.expect(413, "/v1/record", strings.Repeat(" ", 101))

	// A body that never ends holds the only place, until its time is up.
	body, feed := io.Pipe()
	defer feed.Close()
	slow := must(http.NewRequest(http.MethodPost, s.URL+"/v1/info", body))
	slow.Header.Set("Authorization", "Bearer "+s.token)
	response, err := s.Client().Do(slow)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if answer := must(io.ReadAll(response.Body)); response.StatusCode != 429 || !bytes.Contains(answer, []byte("time limit")) {
		t.Errorf("%d %s", response.StatusCode, answer)
	}

	g := newGate(Limits{Rate: 1, InFlight: 3})
	for i, who := range []string{"a", "a", "a", "b", "c"} { // a's burst is 2, and nobody leaves
		if _, err := g.enter(who); (err != nil) != (i == 2 || i == 4) {
			t.Errorf("request %d: %v", i, err)
		}
	}
}

type bearing string

func (token bearing) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func TestMCP(t *testing.T) {
	s := newSite(t, nil)
	for token, writes := range map[string]bool{s.bearer("agent", docket.RightWrite): true, s.bearer("viewer", docket.RightRead): false} {
		transport := &sdk.StreamableClientTransport{Endpoint: s.URL + "/mcp", HTTPClient: &http.Client{Transport: bearing(token)}}
		session := must(sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil))
		defer session.Close()
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "observe", Arguments: map[string]any{"subject": "a", "property": "b", "value": "1"}})
		if (err == nil && !result.IsError) != writes {
			t.Errorf("%s, %v", must(json.Marshal(result)), err)
		}
	}
	if facts := must(s.d.Recall(t.Context(), docket.RecallRequest{Subject: "a"})).Facts; len(facts) != 1 || facts[0].Agent != "agent" || facts[0].Untrusted {
		t.Errorf("%+v", facts)
	}
}
