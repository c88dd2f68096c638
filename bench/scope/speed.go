package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	json "github.com/go-json-experiment/json/v1"
	"github.com/docket/docket/bench/internal/measure"
)

// speed goes back in a repository's history, declares a scope, and then checks
// out and places one commit after another, as a post-commit hook would.
func (p project) speed(source, glob string, commits int) {
	objects := p.Git("-C", source, "rev-parse", "--path-format=absolute", "--git-path", "objects")
	measure.Check(os.WriteFile(filepath.Join(p.Dir, ".git/objects/info/alternates"), []byte(objects+"\n"), 0o600))
	history := strings.Fields(p.Git("-C", source, "rev-list", "--first-parent", "--reverse", "-n", strconv.Itoa(commits+1), "HEAD"))
	p.Git("reset", "-q", "--hard", history[0])
	declaring := measure.Time(func() {
		measure.Check(p.Command(p.binary, "scope", "declare", "lane", "--statement", "Maintain "+glob, "--path", glob).Run())
	})

	var shows, places, ratios []float64
	for _, commit := range history[1:] {
		p.Git("reset", "-q", "--hard", commit)
		var out []byte
		show := measure.Time(func() { p.Git("show", commit) })
		place := measure.Time(func() { out, _ = p.Command(p.binary, "scope", "place", "lane", "--json").Output() })
		// A refusal or a merged branch is not one placement, and is left out.
		var result struct{ Placements []struct{ New bool } }
		if json.Unmarshal(out, &result) == nil && len(result.Placements) == 1 && result.Placements[0].New {
			shows = append(shows, show.Seconds()*1000)
			places = append(places, place.Seconds()*1000)
			ratios = append(ratios, measure.Ratio(place, show))
		}
	}
	if len(ratios) == 0 {
		measure.Check(fmt.Errorf("none of %d commits was placed", len(history)-1))
	}
	fmt.Printf("%d commits of %d: git show %s ms; place %s ms; ratio %s; declare %d ms\n",
		len(ratios), len(history)-1, spread(shows), spread(places), spread(ratios), declaring.Milliseconds())
}

// spread gives the median, least and greatest.
func spread(values []float64) string {
	return fmt.Sprintf("%.1f [%.1f, %.1f]", measure.Median(values), slices.Min(values), slices.Max(values))
}
