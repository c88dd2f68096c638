#!/bin/sh
# SAT-042, after emem's example of that name. It is SCRIPTED: there is no
# spacecraft, and every number is made up. With docket on PATH: sh examples/sat042/pass.sh
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
satellite() { DOCKET_HOME=satellite DOCKET_LEDGER=satellite/ledger "$@"; }
ground() { DOCKET_HOME=ground DOCKET_LEDGER=ground/ledger "$@"; }
refused() { if "$@"; then exit 1; else test $? = 1; fi; }
fields='delta-north delta-east delta-south'

echo "== Scripted. The ground station has anchors, and enrols SAT-042 with its code and model"
for field in $fields; do
	ground docket record "$field" anchor 0.6402 --sigma 0.02 >/dev/null
done
satellite docket whoami >satellite.trust
grep '^log' satellite.trust | ground docket trust add -
ground docket device enrol "$(awk '$1 == "author" { print $2 }' satellite.trust)" --name SAT-042 \
	--code "$here/flight.sh" --model "$here/model.txt"

echo "== Pass 1881: one run binds the code, the model and three whole outputs"
run=$(satellite docket run start --item 'pass 1881' --artifact "code=$here/flight.sh" --artifact "model=$here/model.txt")
satellite sh "$here/flight.sh" "$run" >/dev/null
satellite docket run end "$run" >/dev/null
satellite docket device publish "$run" >facts

echo "== A fourth value, which no run put out, is refused"
satellite docket export "$(satellite docket record delta-west ndvi 0.9999)" -o fourth.docket
refused ground docket check fourth.docket

echo "== So is a value that was put out, but for another field"
satellite docket export "$(satellite docket record delta-west ndvi 0.6431 --at 2026-07-01T08:30:00Z)" -o moved.docket
refused ground docket check moved.docket

echo "== The downlink admits the three, and turns away those two"
ground docket sync satellite/ledger --pull || test $? = 3
test "$(ground docket recall delta-west --json | grep -c docket:fact)" = 0

echo "== Each is checked, and scored against the anchor that the ground station recalls"
for field in $fields; do
	read -r fact
	ground docket check "$fact" --subject "$field" --property ndvi --at 2026-07-01 >/dev/null
	anchor=$(ground docket recall "$field" anchor | grep -o 'docket:fact:[a-z0-9]*')
	printf '%s: ' "$field"
	ground docket drift "$fact" --anchor "$anchor"
done <facts
