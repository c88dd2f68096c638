package docket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/docket/docket/internal/part/earth/sensing"
	"github.com/docket/docket/internal/part/earth/sheet"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// Places are the points of a survey, given in any or all of three ways.
type Places struct {
	// Points are each LAT,LNG, or a cell, which stands for its centre.
	Points []string `json:"points,omitempty"`
	// File is a CSV or GeoJSON file of points. Their names are in its IDColumn,
	// or else the first of id, name, plot and site.
	File     Reading `json:"file,omitzero"`
	IDColumn string  `json:"id_column,omitempty"`
	// Box is SOUTH,WEST,NORTH,EAST, and Grid the ROWSxCOLUMNS of its points.
	Box  string `json:"box,omitempty"`
	Grid string `json:"grid,omitempty"`
}

func (d *Docket) points(ctx context.Context, places Places) (points []sensing.Point, err error) {
	if places.File.Source != "" {
		file, origin, err := d.open(ctx, places.File.Source, places.File.Input)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if points, err = sheet.Points(file, places.IDColumn, places.File.Options); err != nil {
			return nil, fmt.Errorf("%.200s: %w", origin.Name, err)
		}
	}
	if (places.Box == "") != (places.Grid == "") {
		return nil, errors.New("a box and a grid go together, as in --box -3.52,-60.52,-3.5,-60.5 --grid 10x10")
	}
	if places.Box != "" {
		grid, err := sheet.Grid(places.Box, places.Grid)
		if err != nil {
			return nil, err
		}
		points = append(points, grid...)
	}
	for _, text := range places.Points {
		p, err := sensing.ParsePoint(text)
		if err != nil {
			return nil, err
		}
		points = append(points, p)
	}
	return points, nil
}

// A SurveyRequest reads Earth products at places.
type SurveyRequest struct {
	Places
	// Products are names or aliases that [Docket.Products] lists.
	Products []string `json:"products"`
	// Definitions is as in [ProductsRequest].
	Definitions string `json:"definitions,omitempty"`
	// From and To bound the period, and both count. Every scene in it is read.
	// To defaults to now. Without either, each place gets the latest edition of
	// a map, and the scenes of the last 30 days back to the latest clear one.
	From record.When `json:"from,omitzero"`
	To   record.When `json:"to,omitzero"`

	// Catalog is earth-search, planetary-computer or the root of any STAC API,
	// and Collection its Sentinel-2 L2A scenes.
	Catalog    string `json:"catalog,omitempty"`
	Collection string `json:"collection,omitempty"`
	// Mirror is a folder or URL that holds the maps' tiles under their own names.
	Mirror string `json:"mirror,omitempty"`
	// Screen lists the Sentinel-2 scene classes that give an absence. If nil, it
	// is defects, cloud, cloud shadow, cirrus and snow.
	Screen []int `json:"screen,omitzero"`
	// KeepGoing stores what could be read even if some file could not. The bundle
	// then states its gaps.
	KeepGoing bool `json:"keep_going,omitempty"`
	// NoRetain keeps only the hashes of the bytes that were read, and no copy.
	NoRetain bool `json:"no_retain,omitempty"`
}

// A SurveyResult is a bundle, and its members.
type SurveyResult struct {
	// Token is the bundle's. It binds the query and every row.
	Token record.Token `json:"token"`
	// Value is set if one product at one place gave one value.
	Value record.Value `json:"value,omitempty"`
	Query string       `json:"query"`
	// Rows are in the order of the places, then of the products, then of time.
	Rows []SurveyRow `json:"rows"`
	// Existing counts the rows that the ledger had already.
	Existing int `json:"existing"`
	// Unread says what [SurveyRequest.KeepGoing] went past. Nothing is signed for it.
	Unread []string `json:"unread,omitempty"`
	Notes  []string `json:"notes,omitempty"`
}

// A SurveyRow is one product at one place and time: a fact, or an absence.
type SurveyRow struct {
	ID      string       `json:"id,omitempty"` // the place's name
	Lat     float64      `json:"lat"`
	Lng     float64      `json:"lng"`
	Cell    string       `json:"cell"`
	Product string       `json:"product"`
	Time    record.Time  `json:"time"`
	Value   record.Value `json:"value,omitempty"`
	Unit    string       `json:"unit,omitempty"`
	Absent  string       `json:"absent,omitempty"` // the reason why there is no value
	Class   string       `json:"class,omitempty"`  // of a Sentinel-2 pixel
	Scene   string       `json:"scene,omitempty"`
	Token   record.Token `json:"token"`
}

// WriteCSV writes the rows as a table that [Docket.CheckTable] can check.
func (r *SurveyResult) WriteCSV(w io.Writer) error { return sheet.WriteCSV(w, r.sheet(), r.Token) }

// WriteGeoJSON is [SurveyResult.WriteCSV] for point features.
func (r *SurveyResult) WriteGeoJSON(w io.Writer) error {
	return sheet.WriteGeoJSON(w, r.sheet(), r.Token)
}

func (r *SurveyResult) sheet() []sheet.Row {
	rows := make([]sheet.Row, len(r.Rows))
	for i, row := range r.Rows {
		rows[i] = sheet.Row(row)
	}
	return rows
}

// Survey reads products at places, and stores a fact or an absence for each, with
// one bundle of them all. It stores everything or nothing. What the author has
// recorded before keeps its token.
func (d *Docket) Survey(ctx context.Context, req SurveyRequest) (*SurveyResult, error) {
	library, err := d.library(ctx, req.Definitions)
	if err != nil {
		return nil, err
	}
	q, err := d.surveyQuery(ctx, req)
	if err != nil {
		return nil, err
	}
	read := &sensing.Evidence{Discard: req.NoRetain}
	defer read.Close()
	survey, err := d.rasterReader(library, read).Survey(ctx, q)
	if errors.Is(err, sensing.ErrUnread) && ctx.Err() == nil {
		return nil, fmt.Errorf("%w; nothing is stored (--keep-going stores the rest)", err)
	}
	if err != nil {
		return nil, err
	}
	result := new(SurveyResult)
	for _, f := range survey.Failures {
		result.Unread = append(result.Unread, f.String())
	}
	if len(survey.Observations) == 0 {
		return nil, fmt.Errorf("nothing could be read: %s", result.Unread[0])
	}
	err = d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
		w := surveyWriter{d, tx, me, library, read, result}
		return w.store(ctx, survey)
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (d *Docket) surveyQuery(ctx context.Context, req SurveyRequest) (q sensing.Query, err error) {
	q = sensing.Query{
		Products: req.Products, Now: d.now(), Catalog: req.Catalog, Collection: req.Collection, Mirror: req.Mirror,
		Screen: slices.Compact(slices.Sorted(slices.Values(req.Screen))), KeepGoing: req.KeepGoing,
		Progress: func(done, total int) { d.progress("reading scenes and tiles", int64(done), int64(total)) },
	}
	if req.Screen == nil {
		q.Screen = sensing.DefaultScreen()
	}
	if !req.From.IsZero() {
		q.From, q.To = req.From.First().UTC(), q.Now
	}
	if !req.To.IsZero() {
		q.To = req.To.Last().UTC()
	}
	q.Points, err = d.points(ctx, req.Places)
	return q, err
}

// A surveyWriter adds a survey to a transaction.
type surveyWriter struct {
	*Docket
	tx      *ledger.Tx
	me      *ledger.Author
	library *sensing.Library
	read    *sensing.Evidence
	result  *SurveyResult
}

func (w *surveyWriter) store(ctx context.Context, survey *sensing.Survey) error {
	bundle, err := survey.Record()
	if err != nil {
		return err
	}
	before, err := w.tx.Size()
	if err != nil {
		return err
	}
	w.result.Rows = make([]SurveyRow, len(survey.Observations))
	for n, i := range survey.ByBlock() {
		o := survey.Observations[i]
		s, err := w.member(o, before > 0)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		w.result.Rows[i], bundle.Inputs = SurveyRow(sheet.RowOf(o, s.Token())), append(bundle.Inputs, s.ID)
		w.progress("signing", int64(n+1), int64(len(survey.Observations)))
	}
	var stored *ledger.Stored
	if w.result.Existing == len(bundle.Inputs) {
		stored, err = w.existing(bundle, func(s *ledger.Stored) bool { return fact.Identical(s.Record, bundle) })
	}
	if stored == nil && err == nil {
		stored, err = w.tx.Add(w.me, bundle, record.Instant(bundle.Time))
	}
	if err != nil {
		return err
	}
	w.result.Token, w.result.Value, w.result.Query = stored.Token(), stored.Value, survey.Terms.String()
	return nil
}

// member stores an observation and its evidence, unless the ledger has them.
func (w *surveyWriter) member(o *sensing.Observation, mayExist bool) (s *ledger.Stored, err error) {
	r, err := o.Record()
	if err != nil {
		return nil, err
	}
	if err := w.library.Admit(r, o); err != nil {
		return nil, fmt.Errorf("a check would refuse %s at %s: %w", r.Property, o.Point, err)
	}
	dropped, err := retainEvidence(w.tx, w.read, r)
	if err != nil {
		return nil, err
	}
	if dropped {
		w.result.Notes = []string{droppedNote}
	}
	if r.Time = o.Time; mayExist {
		s, err = w.existing(r, func(s *ledger.Stored) bool {
			return fact.Identical(s.Record, r) || sensing.Replaces(s.Record, r) && s.Value != r.Value
		})
	}
	if s != nil || err != nil {
		w.result.Existing++
		return s, err
	}
	if err := w.tx.ReadFrom(w.read.Dir(o.Source)); err != nil {
		return nil, err
	}
	return w.tx.Add(w.me, r, record.Instant(o.Time))
}

// existing finds the author's latest record for r's key and instant that decides
// whether r is new. It returns that record if it says the same, and still stands.
func (w *surveyWriter) existing(r *record.Record, decides func(*ledger.Stored) bool) (*ledger.Stored, error) {
	q := fact.Query(r.Subject, r.Property, ledger.Bounds{At: record.Instant(r.Time)})
	q.Kinds, q.Author = []record.Kind{r.Kind}, new(w.me.Public())
	for s, err := range w.tx.History(q) {
		switch {
		case err != nil || s.Erased():
			return nil, err
		case !decides(s):
			continue
		case !fact.Identical(s.Record, r) || s.Agent != w.me.Agent:
			return nil, nil
		}
		if withdrawers, err := w.tx.Superseding(s.ID); len(withdrawers) > 0 || err != nil {
			return nil, err
		}
		return s, nil
	}
	return nil, nil
}
