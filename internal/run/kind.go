package run

import (
	"fmt"
	"slices"
)

// UnknownError reports an event that a later hone wrote. To pass over it would
// show, and go on with, a run that never happened.
type UnknownError struct{ What, Kind string }

func (e *UnknownError) Error() string {
	return fmt.Sprintf("the %s %q, which this hone does not know", e.What, e.Kind)
}

// ReadKind sets kind to name, which must be one of the known kinds.
func ReadKind[K ~string](kind *K, name []byte, what string, known ...K) error {
	*kind = K(name)
	if !slices.Contains(known, *kind) {
		return &UnknownError{what, string(name)}
	}
	return nil
}
