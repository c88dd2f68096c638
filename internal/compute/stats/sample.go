package stats

// Unseen returns the most bad members that a population can have while a random
// sample of it, drawn without replacement, still misses them all more than 5% of
// the time.
func Unseen(population, sample int) (bad int) {
	for missed := 1.0; bad < population; bad++ {
		missed *= float64(population-sample-bad) / float64(population-bad)
		if missed <= 0.05 {
			break
		}
	}
	return bad
}
