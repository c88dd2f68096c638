package earth

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/earth/sensing"
	"github.com/docket/docket/internal/part/earth/sheet"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// CheckTable binds each row of a table to the record that it cites, and lists
// the rows that the table lacks.
func CheckTable(ctx context.Context, session *core.Session, req api.CheckTableRequest) (report *api.TableReport, err error) {
	if req.MaxAge < 0 {
		return nil, errors.New("a maximum age cannot be negative")
	}
	expected, err := readPoints(ctx, session, req.Expect)
	if err != nil {
		return nil, err
	}
	file, origin, err := session.OpenSource(ctx, req.Table.Source, req.Table.Input)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	table, err := sheet.ReadTable(file, req.Table.Options)
	if err != nil {
		return nil, fmt.Errorf("%.200s: %w", origin.Name, err)
	}
	err = session.Examine(ctx, req.CheckOptions, func(examination *core.Examination) error {
		x := In(examination)
		report = x.checkTable(req, table, expected)
		return nil
	})
	return report, err
}

func (x *Examiner) checkTable(req api.CheckTableRequest, table *sheet.Table, expected []sensing.Point) *api.TableReport {
	bundles := x.tableBundles(req, table)
	// A period and an age are the bundle's alone, and a time or a value each row's.
	ofRows := fact.Spell(req.Question)
	ofBundles := verify.Question{Subject: ofRows.Subject, Property: ofRows.Property, MaxAge: ofRows.MaxAge, Fields: maps.Clone(ofRows.Fields)}
	maps.DeleteFunc(ofBundles.Fields, func(name, _ string) bool { return name != "period" })
	if len(bundles) > 0 {
		ofRows.MaxAge = 0
		delete(ofRows.Fields, "period")
	}
	x.rows = true
	checked := x.Check(append(core.Questions(ofBundles, bundles), table.Questions(ofRows)...))
	wholes, rows := checked.Results[:len(bundles)], checked.Results[len(bundles):]

	report := &api.TableReport{Rows: len(rows), Missing: []api.MissingRow{}}
	members := x.missingMembers(wholes, table, report)
	table.Bind(rows, members)
	for _, p := range table.Lacks(expected) {
		report.Missing = append(report.Missing, api.MissingRow{ID: p.Name, Lat: p.Lat, Lng: p.Lng})
	}
	for _, m := range report.Missing {
		checked.Results = append(checked.Results, resultOfMissing(m))
	}
	report.Report = *verify.NewReport(checked.Results)
	report.DoesNotShow = checked.DoesNotShow
	if len(bundles) == 0 {
		report.DoesNotShow = append(report.DoesNotShow, "that no row was left out, since no bundle is named")
	}
	if table.Above > 0 {
		report.DoesNotShow = append(report.DoesNotShow, fmt.Sprintf("anything about what stands above the header, which is line %d", table.Above+1))
	}
	if len(table.Unchecked) > 0 {
		report.DoesNotShow = append(report.DoesNotShow, fmt.Sprintf("anything about the columns %.40q", table.Unchecked[:min(len(table.Unchecked), 20)]))
	}
	return report
}

// tableBundles returns the bundles that a table must be the whole of.
func (x *Examiner) tableBundles(req api.CheckTableRequest, table *sheet.Table) []record.Token {
	bundles := slices.Clone(req.Tokens)
	if req.Token != (record.Token{}) {
		bundles = append(bundles, req.Token)
	}
	if len(bundles) == 0 && x.Proof != nil {
		bundles = slices.DeleteFunc(slices.Clone(x.Proof.About), func(t record.Token) bool { return t.Kind != "bundle" })
	}
	if len(bundles) == 0 {
		return table.Bundles
	}
	return bundles
}

// missingMembers reports what the bundles have, or were asked for, and the table
// lacks. It returns all their members, or nil if those are not known.
func (x *Examiner) missingMembers(bundles []verify.Result, table *sheet.Table, report *api.TableReport) map[record.ID]bool {
	members, cited, known := map[record.ID]bool{}, table.Cited(), len(bundles) > 0
	for _, bundle := range bundles {
		if bundle.Record == nil {
			known = false // its own result says why
			continue
		}
		for _, id := range bundle.Record.Inputs {
			if !cited[id] && !members[id] {
				report.Missing = append(report.Missing, x.missing(id))
			}
			members[id] = true
		}
		if survey, err := sensing.ParseBundle(bundle.Record); err == nil {
			for product, p := range survey.Query.Unread() {
				report.Missing = append(report.Missing, api.MissingRow{Lat: p.Lat, Lng: p.Lng, Product: product})
			}
		}
	}
	if !known {
		return nil
	}
	return members
}

// missing describes a member of a bundle that stands, and so is in the evidence.
func (x *Examiner) missing(id record.ID) api.MissingRow {
	m := api.MissingRow{Token: record.Token{ID: id}}
	if entry, _, err := x.Evidence.Entry(id); err == nil {
		if r, err := record.Parse(entry.Bytes); err == nil {
			m.Token.Kind, m.Product, m.Time = r.Kind, r.Property, r.Time
			if o, err := sensing.Parse(r); err == nil {
				m.ID, m.Lat, m.Lng = o.Place, o.Point.Lat, o.Point.Lng
			}
		}
	}
	return m
}

func resultOfMissing(m api.MissingRow) verify.Result {
	what := sensing.Point{Lat: m.Lat, Lng: m.Lng}.String()
	if m.ID != "" {
		what = fmt.Sprintf("%.100q (%s)", m.ID, what)
	}
	if m.Product != "" {
		what = m.Product + " at " + what
	}
	if m.Token != (record.Token{}) {
		what += ", " + m.Time.String()
	}
	lacks := verify.Finding{Rung: verify.Binding, Status: verify.Skipped, Detail: "the table has no row for " + what}
	return verify.Result{
		Token: m.Token, Verdict: verify.Undecided, Reason: "missing: " + lacks.Detail,
		Current: verify.Currency{Status: verify.Unknown}, Rungs: []verify.Finding{lacks},
	}
}
