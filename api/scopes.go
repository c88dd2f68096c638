package api

// An OpenReviewsRequest may name a scope.
type OpenReviewsRequest struct {
	Name string `json:"name,omitempty"`
}

// A MissRateRequest asks how often the scope sensor errs, on a corpus or on the
// repository's own history.
type MissRateRequest struct {
	// Corpus is a folder that holds one folder for each repository.
	Corpus string `json:"-"`
	// Repo measures on the history: for the lane that Paths give, else for the
	// scope called Name, else for every scope, else for the busiest folders.
	Repo    bool     `json:"repo,omitempty"`
	Name    string   `json:"name,omitempty"`
	Paths   []string `json:"paths,omitempty"`
	Commits int      `json:"commits,omitempty"` // 400 by default

	// Sensor and Threshold default to those of the named scope, else of a new one.
	Sensor    string `json:"sensor,omitempty"`
	Threshold *int   `json:"threshold,omitempty"`
	// Cost also times the sensor.
	Cost bool `json:"cost,omitempty"`
}
