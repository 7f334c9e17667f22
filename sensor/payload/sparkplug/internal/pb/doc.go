// Package pb is generated from payload.proto. Generating it again needs protoc.
package pb

//go:generate sh -c "protoc --plugin=protoc-gen-go=$(go tool -n protoc-gen-go) --go_out=paths=source_relative:. payload.proto"
