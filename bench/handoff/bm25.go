package main

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// retrieve returns the n passages that Okapi BM25 ranks highest.
func retrieve(query string, passages []string, n int) []string {
	const k1, b = 1.2, 0.75
	counts, lengths := map[string]map[string]float64{}, map[string]float64{} // by term and passage; by passage
	total := float64(len(passages))
	average := 0.0
	for _, passage := range passages {
		for _, term := range terms(passage) {
			if counts[term] == nil {
				counts[term] = map[string]float64{}
			}
			counts[term][passage]++
			lengths[passage]++
			average += 1 / total
		}
	}
	scores := map[string]float64{}
	for _, term := range terms(query) {
		having := float64(len(counts[term]))
		for passage, count := range counts[term] {
			rarity := math.Log(1 + (total-having+0.5)/(having+0.5))
			scores[passage] += rarity * count * (k1 + 1) / (count + k1*(1-b+b*lengths[passage]/average))
		}
	}
	return slices.SortedStableFunc(slices.Values(passages), func(x, y string) int { return cmp.Compare(scores[y], scores[x]) })[:n]
}

// terms keeps places and dates whole.
func terms(text string) []string {
	words := strings.Fields(strings.ToLower(text))
	for i, word := range words {
		words[i] = strings.TrimRight(word, ".,?")
	}
	return words
}
