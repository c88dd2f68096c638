# The packages in which goroutines share a ledger or a cache.
CGO_ENABLED=1 go test -race -short ./internal/store/ledger ./internal/face/httpapi ./internal/read/selector ./internal/face/proxy
