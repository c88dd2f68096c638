#!/bin/sh
# Checks, in a fresh clone and with no server, that a trusted author ran a command
# on the files of this commit, and that it succeeded.
#
#   sh check.sh BASE_BRANCH 'go test ./...'
set -eu
base=$1 command=$2

# Trust comes from the base branch, so a change cannot add its own author's key.
trust=$(mktemp)
trap 'rm -f "$trust"' EXIT
git fetch --quiet origin "refs/heads/$base"
git show FETCH_HEAD:.docket/trust >"$trust"

# Status 3 says that some record was left behind, which need not be one that matters here.
docket sync git:origin --pull --trust "$trust" || [ $? = 3 ]

runs=$(docket run list --commit HEAD --recorder exec --limit 1000)
for token in $(printf '%s\n' "$runs" | cut -d ' ' -f 1); do
	if report=$(docket check "$token" --trust "$trust" --commit HEAD --dir . --paths . --command "$command" --exit-code 0); then
		printf '%s\n' "$report"
		exit 0
	fi
done
printf 'No trusted run shows that this passed on this commit: %s\n' "$command" >&2
printf 'Run it under "docket exec --", and then "docket sync git:origin".\n' >&2
exit 1
