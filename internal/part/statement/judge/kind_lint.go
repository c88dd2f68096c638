package judge

import "github.com/docket/docket/internal/read/testrun"

// "Lint is clean."
var lint = Kind{
	Name: "lint",
	Noun: pattern(`\b(?:lint(?:s|ers?|ing)?|eslint|ruff|clippy|rubocop|flake8|pylint|biome|go[ ·]vet)\b`),
	Wording: pattern(`\b(?:no|0|zero) (?:lint(?:er|ing)?|eslint|clippy) (?:errors|issues|warnings)\b|` +
		`\bpasses (?:the )?lint|\blint\w*\W{1,3}0 issues\b`),
	Judge: judgeCheck("linter", testrun.Lint),
}
