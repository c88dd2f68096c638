package remote

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestAStreamThatStallsIsGivenUp(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	defer server.Close()
	c, err := New(server.URL, "")
	if err != nil {
		t.Fatal(err)
	}
	c.http.Timeout = 100 * time.Millisecond
	var last error
	for _, err := range c.parcels(t.Context(), 0, 1) {
		last = err
	}
	if !strings.Contains(fmt.Sprint(last), "stopped sending") {
		t.Error(last)
	}
}
