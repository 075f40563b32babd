package main

import (
	"os"
	"testing"
)

func TestReferenceIsCurrent(t *testing.T) {
	committed, err := os.ReadFile("../../" + referencePath)
	if err != nil || string(committed) != reference(programs()) {
		t.Errorf("%s is out of date (%v); run `go run ./tools/manual`", referencePath, err)
	}
}
