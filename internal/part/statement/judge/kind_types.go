package judge

import "github.com/docket/docket/internal/read/testrun"

// "Types check."
var types = Kind{
	Name: "types",
	Noun: pattern(`\b(?:type[- ]?check(?:s|er|ing)?|tsc|mypy|pyright)\b`),
	Wording: pattern(`\btypes (?:all |now |still )?(?:check|compile)(?: out)?(?:$|[.,;!]| and\b)|\btypescript compiles\b|` +
		`\b(?:no|0|zero) (?:type|typescript|mypy) errors\b|\b(?:it|everything|code) type-?checks\b`),
	Judge: judgeCheck("type checker", testrun.Types, testrun.Build),
}
