package docket

import (
	"github.com/docket/docket/internal/part/scope"
	"github.com/docket/docket/internal/part/scope/cost"
	"github.com/docket/docket/internal/part/scope/missrate"
)

// The ways in which scope attestation refuses to pass on nothing.
var (
	ErrNoScope       = scope.ErrNoScope
	ErrEmptyScope    = scope.ErrEmptyScope
	ErrEmptyWork     = scope.ErrEmptyWork
	ErrPredatesScope = scope.ErrPredates
)

// The requests and results of scope attestation, which docs/scope.md describes.
type (
	DeclareScopeRequest = scope.DeclareRequest
	AmendScopeRequest   = scope.AmendRequest
	DeclareScopeResult  = scope.Declared
	ScopesResult        = scope.Listing
	PlaceRequest        = scope.PlaceRequest
	PlaceResult         = scope.Placed
	ReviewDriftRequest  = scope.ReviewRequest
	ReviewDriftResult   = scope.Reviewed
	OpenReviewsResult   = scope.Waiting
	ReportScopeRequest  = scope.ReportRequest
	ScopeReport         = scope.Report
)

// The parts of those.
type (
	Scope            = scope.Declaration // one version of it
	ScopeTerms       = scope.Terms
	ScopeEntry       = scope.Entry
	ScopeLimits      = scope.Pair
	ScopeStanding    = scope.Standing
	ScopeVersion     = scope.Version
	ScopeSummary     = scope.Summary
	ScopeGap         = scope.Gap
	ScopeGapCause    = scope.Cause
	ScopeHole        = scope.Hole
	ScopeOther       = scope.Other
	ScopeUncommitted = scope.Uncommitted

	Placement        = scope.Placement
	PlacementOutcome = scope.Outcome
	PlacementVerdict = scope.Verdict // "in" or "drift"
	PlacementClaim   = scope.Claim
	PlacementStep    = scope.Step
	PlacementPassage = scope.Passage
	PlacementUnread  = scope.Unread
	DriftReview      = scope.Review
	OpenReview       = scope.Pass

	MissRates       = missrate.Result
	MissRateFigures = missrate.Figures
	MissRate        = missrate.Rate
	SensorCost      = cost.Cost
)
