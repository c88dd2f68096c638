"""The offline check of docs/reference/format.md. It has no formula engine and reads no source."""
