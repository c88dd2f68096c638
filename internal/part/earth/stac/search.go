// Package stac searches a SpatioTemporal Asset Catalog for scenes.
// See https://github.com/radiantearth/stac-api-spec, "item-search".
package stac

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/docket/docket/internal/part/earth/remote"
)

const (
	pageSize = 100
	maxPages = 100
	maxBytes = 256 << 20
)

// A Point is a WGS84 place.
type Point struct{ Lat, Lng float64 }

// A Query selects the items of one collection that were taken in a period.
type Query struct {
	Collection string
	From, To   time.Time // both count; not needed with an ID
	Points     []Point   // if set, only items that cover at least one
	ID         string    // if set, only that item
}

// Search returns every item that matches, each once, ordered by time and id.
// It returns all of them or an error, never some.
func Search(ctx context.Context, client *remote.Client, root string, q Query) ([]*Item, error) {
	items, err := search(ctx, client, root, q)
	if err != nil {
		return nil, fmt.Errorf("searching %.200q: %w", root, err)
	}
	return slices.SortedFunc(maps.Values(items), Compare), nil
}

// Compare orders items by time, and then by id.
func Compare(a, b *Item) int { return cmp.Or(a.Time().Compare(b.Time()), cmp.Compare(a.ID, b.ID)) }

// A link is a request for a page.
type link struct {
	Rel    string                     `json:"rel"`
	Href   string                     `json:"href"`
	Method string                     `json:"method"`
	Body   map[string]json.RawMessage `json:"body"`
	Merge  bool                       `json:"merge"`
}

type page struct {
	Features []json.RawMessage `json:"features"`
	Links    []link            `json:"links"`
}

func search(ctx context.Context, client *remote.Client, root string, q Query) (map[string]*Item, error) {
	body, err := q.body()
	if err != nil {
		return nil, err
	}
	items := map[string]*Item{}
	size := 0
	request := link{Href: root + "/search", Method: http.MethodPost, Body: body}
	for range maxPages {
		answer, err := request.follow(ctx, client)
		if err != nil {
			return nil, err
		}
		for _, raw := range answer.Features {
			item, err := ParseItem(raw)
			if err != nil {
				return nil, err
			}
			if q.matches(item) {
				items[item.ID] = item
				size += len(raw)
			}
		}
		next := slices.IndexFunc(answer.Links, func(l link) bool { return l.Rel == "next" })
		if next < 0 || q.ID != "" && len(items) > 0 {
			return items, nil
		}
		if size > maxBytes {
			break
		}
		if request, err = request.then(answer.Links[next]); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("the answer goes on past %d pages or %d MiB: ask for a shorter period or fewer places", maxPages, maxBytes>>20)
}

func (q *Query) body() (map[string]json.RawMessage, error) {
	// Whole seconds are what every catalogue reads. matches trims the surplus.
	from, to := q.From.UTC(), q.To.UTC().Add(time.Second-1)
	fields := map[string]any{
		"collections": []string{q.Collection},
		"limit":       pageSize,
	}
	var coordinates [][2]float64
	for _, p := range q.Points {
		coordinates = append(coordinates, [2]float64{p.Lng, p.Lat})
	}
	if len(coordinates) == 1 {
		fields["intersects"] = map[string]any{"type": "Point", "coordinates": coordinates[0]}
	} else if len(coordinates) > 1 {
		fields["intersects"] = map[string]any{"type": "MultiPoint", "coordinates": coordinates}
	}
	if q.ID != "" {
		fields["ids"] = []string{q.ID}
	} else {
		fields["datetime"] = from.Format(time.RFC3339) + "/" + to.Format(time.RFC3339)
	}
	body := map[string]json.RawMessage{}
	for name, value := range fields {
		var err error
		if body[name], err = json.Marshal(value); err != nil {
			return nil, err
		}
	}
	return body, nil
}

// matches filters again, because catalogues ignore what they do not support.
// Records keep times to the microsecond, so that is how they compare.
func (q *Query) matches(item *Item) bool {
	if q.ID != "" {
		return item.Collection == q.Collection && item.ID == q.ID
	}
	taken := item.Time().Truncate(time.Microsecond)
	covers := len(q.Points) == 0 || slices.ContainsFunc(q.Points, item.Covers)
	return item.Collection == q.Collection && !taken.Before(q.From) && !taken.After(q.To) && covers
}

func (l link) follow(ctx context.Context, client *remote.Client) (*page, error) {
	var body []byte
	if strings.EqualFold(l.Method, http.MethodPost) {
		var err error
		if body, err = json.Marshal(l.Body); err != nil {
			return nil, err
		}
	}
	data, err := client.JSON(ctx, l.Href, body)
	if err != nil {
		return nil, err
	}
	// An error page with status 200 must not pass for "there are no scenes".
	answer := new(page)
	if json.Unmarshal(data, answer) != nil || answer.Features == nil {
		return nil, errors.New("the answer is not a STAC feature collection")
	}
	return answer, nil
}

// then returns the request that a next link makes after l.
func (l link) then(next link) (link, error) {
	if next.Merge {
		merged := map[string]json.RawMessage{}
		maps.Copy(merged, l.Body)
		maps.Copy(merged, next.Body)
		next.Body = merged
	}
	var err error
	next.Href, err = resolve(l.Href, next.Href)
	return next, err
}
