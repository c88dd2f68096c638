package docket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/docket/docket/internal/part/earth/sensing"
	"github.com/docket/docket/internal/part/emem"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// An EmemFile is a record, proof bundle, receipt, log proof, bundle, state or
// trace, as emem gave it.
type EmemFile struct {
	Name string `json:"name,omitempty"` // for messages
	Data []byte `json:"data"`
}

// A CheckEmemRequest asks one question of some of emem's tokens. If it names none,
// it asks it of each token that the files are about.
type CheckEmemRequest struct {
	Question verify.Question `json:"question,omitzero"`
	Tokens   []string        `json:"tokens,omitempty"`
	// Files vouch for each other. With none, and no From, the evidence is what
	// [Docket.ImportEmem] has kept.
	Files []EmemFile `json:"files,omitempty"`
	// From is the URL of an emem service, which is asked for what the files lack.
	// Nothing that it says is believed.
	From string `json:"from,omitempty"`
	// Trust and Require are as in [CheckOptions].
	Trust   string        `json:"trust,omitempty"`
	Require []verify.Rung `json:"require,omitempty"`
	Reach
}

// An EmemReport is a [verify.Report] on emem's tokens.
type EmemReport struct {
	Verdict     verify.Verdict `json:"verdict"`
	Results     []EmemResult   `json:"results"`
	DoesNotShow []string       `json:"does_not_show"`
}

// An EmemResult is the answer about one of emem's tokens.
type EmemResult struct {
	Token string `json:"token"`
	verify.Result
}

// CheckEmem climbs the ladder on emem's own evidence. It believes only the keys
// on the trust's "emem" lines.
func (d *Docket) CheckEmem(ctx context.Context, req CheckEmemRequest) (*EmemReport, error) {
	if req.Question.MaxAge < 0 {
		return nil, errors.New("a maximum age cannot be negative")
	}
	dossier, tokens, err := readEmem(req.Files)
	if err != nil {
		return nil, err
	}
	if len(req.Tokens) > 0 {
		tokens = make([]emem.Token, len(req.Tokens))
	}
	for i, text := range req.Tokens {
		if tokens[i], err = emem.ParseToken(text); err != nil {
			return nil, err
		}
	}
	if len(tokens) == 0 {
		return nil, errors.New("there is nothing to check: name an emem token, or a file that holds or names a record")
	}
	unfetched, err := d.fetchEmem(ctx, dossier, tokens, req.From)
	if err != nil {
		return nil, err
	}
	report := new(EmemReport)
	err = d.examine(ctx, CheckOptions{Trust: req.Trust, Require: req.Require, Reach: req.Reach}, func(x *examination) error {
		if len(req.Files) == 0 && req.From == "" && x.view != nil {
			if err := addImported(x.view, dossier, tokens); err != nil {
				return err
			}
		}
		var results []verify.Result
		for i, r := range dossier.Check(tokens, req.Question, x.ememOptions()) {
			if why := unfetched[tokens[i]]; why != nil && r.Verdict == verify.Undecided {
				r.Reason += "; " + why.Error()
			}
			results, report.Results = append(results, r.Result), append(report.Results, EmemResult{r.Token.String(), r.Result})
		}
		all := verify.NewReport(results)
		report.Verdict, report.DoesNotShow = all.Verdict, all.DoesNotShow
		return nil
	})
	if err != nil {
		return nil, err
	}
	return report, nil
}

// readEmem pools files, and returns the tokens that they are about.
func readEmem(files []EmemFile) (*emem.Dossier, []emem.Token, error) {
	dossier := new(emem.Dossier)
	var tokens []emem.Token
	for _, file := range files {
		about, err := dossier.Add(file.Data)
		if err != nil {
			return nil, nil, fmt.Errorf("%.200q: %w", file.Name, err)
		}
		tokens = append(tokens, about...)
	}
	return dossier, emem.Distinct(tokens), nil
}

// fetchEmem asks a service about each token, and returns what went wrong with each.
func (d *Docket) fetchEmem(ctx context.Context, dossier *emem.Dossier, tokens []emem.Token, service string) (map[emem.Token]error, error) {
	if service == "" {
		return nil, nil
	}
	root, err := url.Parse(service)
	if err != nil || root.Scheme != "http" && root.Scheme != "https" || root.Host == "" || strings.ContainsAny(service, "?#") {
		return nil, errors.New("an emem service is named by an http or https URL with no query")
	}
	// The service is the sender's side, so it cannot redirect to just anywhere.
	access := source.Access{Hosts: []string{root.Host}}
	if d.within != nil {
		access = *d.within
	}
	get := func(path, accept string) ([]byte, error) {
		return getEmem(ctx, access.Client(), strings.TrimSuffix(service, "/")+path, accept)
	}
	failures := map[emem.Token]error{}
	for i, token := range tokens {
		if err := dossier.Fetch(token, get); err != nil {
			failures[token] = fmt.Errorf("%s: %w", source.PublicName(root), err)
		}
		d.progress("fetching", int64(i+1), int64(len(tokens)))
	}
	return failures, ctx.Err()
}

func getEmem(ctx context.Context, client *http.Client, address, accept string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", accept)
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL, which may hold a secret
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return io.ReadAll(io.LimitReader(response.Body, emem.MaxFileSize+1))
	case http.StatusNotFound:
		return nil, verify.ErrNotFound
	}
	return nil, fmt.Errorf("HTTP %d", response.StatusCode)
}

// addImported adds the imported versions of each token's record, and their files.
func addImported(v *ledger.View, dossier *emem.Dossier, tokens []emem.Token) error {
	added := map[record.ID]bool{}
	for _, token := range tokens {
		versions, err := importedVersions(v, token)
		if err != nil {
			return err
		}
		for _, version := range versions {
			for _, id := range append([]record.ID{version.ID}, version.Inputs...) {
				if added[id] {
					continue
				}
				s, err := v.Get(id)
				if added[id] = true; err == nil {
					err = dossier.AddImported(s.Record)
				}
				if err != nil && !errors.Is(err, verify.ErrErased) {
					return err
				}
			}
		}
	}
	return nil
}

// importedVersions returns every import with the cell and band of a token's record.
func importedVersions(v *ledger.View, token emem.Token) ([]*ledger.Stored, error) {
	for band, err := range v.Properties(emem.Kind, token.Cell()) {
		if err != nil {
			return nil, err
		}
		versions, err := ledger.Collect(v.History(ledger.Query{Kinds: []record.Kind{emem.Kind}, Subject: token.Cell(), Property: band}))
		if err != nil {
			return nil, err
		}
		for _, s := range versions {
			if r, err := emem.Original(s.Record); err == nil && r.Token().ID == token.ID {
				return versions, nil
			}
		}
	}
	return nil, nil
}

func (x *examination) ememOptions() emem.Options {
	options := emem.Options{Trust: x.trust, AnyKey: x.auditing, Require: x.require, Now: x.d.now()}
	if len(x.place.Hosts) > 0 {
		options.Pixel = func(catalog, address string, lat, lng float64) (record.Value, error) {
			x.earth.load()
			return x.earth.reader.Sample(x.ctx, catalog, address, sensing.Point{Lat: lat, Lng: lng})
		}
	}
	return options
}

func (x *examination) ememChecker() verify.Checker {
	checker := emem.Checker(x.ememOptions())
	checker.Current = x.facts.Current
	checker.KnownAt = func(c *verify.Case, q *verify.Question) verify.Finding {
		within := *q
		if !q.At.IsZero() {
			within.At = record.Instant(c.Record.Time) // all versions of a slot are dated at its start
		}
		return x.facts.KnownAt(c, &within)
	}
	return checker
}

// untrustedImport reports whether r restates a record of a key that no "emem" line names.
func (x *examination) untrustedImport(r *record.Record) bool {
	if r.Kind != emem.Kind {
		return false
	}
	original, err := emem.Original(r)
	return err != nil || !x.trust.Has("emem", record.Key(original.Signer))
}
