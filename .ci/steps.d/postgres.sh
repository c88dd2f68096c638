# Every test that opens a ledger, again with each ledger in PostgreSQL.
module=$(go list -m)
packages=$(go list -f '{{.ImportPath}} {{.Deps}}' ./... | awk -v ledger="$module/internal/store/ledger" 'index($0, ledger) { print $1 }')
# shellcheck disable=SC2086
go test -vet=off -short -tags onpostgres $packages ./test/operations ./test/released
