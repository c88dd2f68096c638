// Package scopetest makes up a small project whose folders have vocabularies of
// their own, for tests and benchmarks of scopes.
package scopetest

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Areas are the project's folders.
func Areas() []string { return []string{"api", "db", "ui"} }

// Text returns lines in the style of an area. The same arguments give the same text.
func Text(area string, seed, lines int) string {
	forms, words := style(area)
	random := rand.New(rand.NewPCG(uint64(seed), uint64(len(forms[0]))))
	word := func() string { return words[random.IntN(len(words))] }
	var text strings.Builder
	for range lines {
		fmt.Fprintf(&text, forms[random.IntN(len(forms))]+"\n", word(), word(), random.IntN(1000))
	}
	return text.String()
}

func style(area string) (forms, words []string) {
	switch area {
	case "api":
		return []string{
			`router.HandleFunc("/v1/%s/%s", limitRequests(%d))`,
			`if request.Header.Get("%s") == "%s" { writer.WriteHeader(%d) }`,
			`response.%s = negotiate(request.%s, timeout(%d))`,
		}, strings.Fields("session cookie token route origin accept bearer redirect")
	case "db":
		return []string{
			`ALTER TABLE %s ADD COLUMN %s VARCHAR(%d) NOT NULL;`,
			`SELECT SUM(%s) FROM %s GROUP BY QUARTER LIMIT %d;`,
			`CREATE UNIQUE INDEX ON %s USING BTREE (%s) WITH FILLFACTOR %d;`,
		}, strings.Fields("INVOICES PAYROLL WAREHOUSE SUPPLIERS BALANCE SHIPMENTS AMOUNT TAXES")
	}
	return []string{
		`.%s > .%s { border-radius: %dpx; box-shadow: none; }`,
		`.%s:hover .%s { font-weight: %d; opacity: 0.8; }`,
		`@media (max-width: %[3]dpx) { .%[1]s, .%[2]s { display: flex; } }`,
	}, strings.Fields("navbar sidebar dialog tooltip banner carousel badge spinner")
}

// Files returns the project, by path.
func Files() map[string]string {
	files := map[string]string{}
	for _, area := range Areas() {
		for n := 1; n <= 3; n++ {
			files[fmt.Sprintf("%s/%s%d.txt", area, area, n)] = Text(area, n, 200)
		}
	}
	return files
}
