// Package web holds the web page. Its source is in src and static; `npm run build`
// here makes static/page.min.js, which is committed so that building Docket needs no Node.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html"
	"io/fs"
	"net/http"
	"strings"
)

//go:embed static
var embedded embed.FS

// policy is what the page may do, beside loading its own script and style. With
// no Trusted Types policy, no text can become markup.
const policy = "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

// Paths are the patterns that [Handler] serves.
func Paths() []string { return []string{"/{$}", "/page.min.js", "/page.css"} }

// Handler serves the page's files, which hold nothing of a ledger.
func Handler() http.Handler {
	static, _ := fs.Sub(embedded, "static") // only a malformed name fails
	files := http.FileServerFS(static)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy",
			policy+"; script-src 'self'; style-src 'self'; connect-src 'self'; frame-ancestors 'none'")
		w.Header().Set("Referrer-Policy", "no-referrer")
		files.ServeHTTP(w, r)
	})
}

const proofTag = `<script id="proof" type="text/plain">`

// Standalone returns the page as one file, which holds a proof and can contact nobody.
func Standalone(proof []byte) []byte {
	script, style := file("page.min.js"), file("page.css")
	return []byte(strings.NewReplacer(
		`<link rel="stylesheet" href="page.css">`,
		fmt.Sprintf(`<meta http-equiv="Content-Security-Policy" content="%s; script-src %s; style-src %s">`+"\n<style>%s</style>",
			policy, pin(script), pin(style), style),
		`<script src="page.min.js"></script>`,
		fmt.Sprintf(proofTag+"%s</script>\n<script>%s</script>", base64.StdEncoding.EncodeToString(proof), script),
	).Replace(file("index.html")))
}

// ProofIn returns the proof in a page from [Standalone], or nil for any other file.
func ProofIn(page []byte) []byte {
	if !bytes.HasPrefix(page, []byte("<!doctype html>")) {
		return nil
	}
	_, rest, _ := bytes.Cut(page, []byte(proofTag))
	encoded, _, _ := bytes.Cut(rest, []byte("<"))
	proof, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if err != nil {
		return nil
	}
	return proof
}

// file undoes a checkout's CRLF, as a browser does before it hashes inline text.
func file(name string) string {
	data, _ := embedded.ReadFile("static/" + name) // it is embedded
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func pin(inline string) string {
	sum := sha256.Sum256([]byte(inline))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// SignedIn returns a link that opens the page at url as the ledger's owner. The
// token is in the fragment, which a browser sends to no server.
func SignedIn(url, token string) string { return url + "/#owner=" + token }

// Redirect returns a page that leads straight to link.
func Redirect(link string) []byte {
	return fmt.Appendf(nil, `<!doctype html><title>Docket</title><meta http-equiv="refresh" content="0; url=%[1]s"><a href="%[1]s">Open Docket</a>`,
		html.EscapeString(link))
}
