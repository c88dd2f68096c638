package judge

import "github.com/docket/docket/internal/read/testrun"

// "It builds."
var build = Kind{
	Name: "build",
	Noun: pattern(`(?:^|[^-\w])(?:builds?|compilation)\b`),
	Wording: pattern(`\b(?:it|everything|code|project|app|package|crate|all) (?:now |still )?(?:builds|` +
		`compiles)(?:$|[.,;!]| (?:and|now|fine|again)\b)|` +
		`\b(?:builds|compiles) (?:cleanly|successfully|fine|without (?:errors|warnings))|\bno (?:build|compil\w+) errors\b`),
	Judge: judgeCheck("build", testrun.Build, testrun.Types, testrun.Test),
}
