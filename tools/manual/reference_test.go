package main

import (
	"os"
	"testing"

	"github.com/hone/hone/internal/cli"
)

func TestReferenceIsCurrent(t *testing.T) {
	committed, err := os.ReadFile("../../" + referencePath)
	if err != nil || string(committed) != reference(new(cli.App).Root()) {
		t.Errorf("%s is out of date (%v); run `go run ./tools/manual`", referencePath, err)
	}
}
