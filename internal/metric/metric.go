// Package metric reads a named number out of a tool's output.
//
// Output is cut into lines, readers turn lines into facts (a subject, a key and
// a number), and each query collects the facts that answer to its name.
//
// Invariants:
//   - It never guesses. No fact, facts that disagree, or a value that is not a
//     finite number is an *Error that shows the lines and the flag to add.
//   - A pinned query reads only what its baseline read: the same form, name
//     and kind of unit.
//   - Memory is bounded whatever the size of the output, and the result does
//     not depend on how the output was split into writes.
//   - It is pure: no files, processes, network or clock.
package metric

import "time"

// A Reading is one number found in the output.
type Reading struct {
	Value float64 `json:"value"`          // seconds for times and bytes for sizes, when the output names a unit
	Unit  string  `json:"unit,omitempty"` // "s", "B", "%", "" or the tool's own, such as "allocs/op"
	Tick  float64 `json:"tick,omitempty"` // worth of the last printed digit, in Unit
	Line  string  `json:"line,omitempty"` // where it came from, cleaned and bounded
	// Cases are the numbers behind a #geomean, a #mean or a #sum.
	Cases []Case `json:"cases,omitempty"`
}

// A Pin records how a baseline was read. Journals store it for good, so its
// fields and the names of forms never change. The zero Pin pins nothing.
type Pin struct {
	Form    string `json:"form,omitempty"`
	Subject string `json:"subject,omitempty"` // the benchmark, table row or JSON object
	Key     string `json:"key,omitempty"`
	Loose   bool   `json:"loose,omitempty"` // the name is only a part of the key
	Unit    string `json:"unit,omitempty"`
	Count   int    `json:"count,omitempty"` // lines that a median or NAME#N was taken from
	Comma   bool   `json:"comma,omitempty"` // the decimal mark is a comma

	Thousands bool `json:"thousands,omitempty"` // a comma, as in 1,234, was taken to group thousands
	// Cases names those of a suite, one to a line.
	Cases string `json:"cases,omitempty"`
}

// A Query asks for one number.
type Query struct {
	Name      string
	Pattern   string   // a regular expression that replaces the built-in readers
	IfMissing *float64 // the value when the output does not give one
	Pin       Pin
}

// Usage is what the command itself consumed.
type Usage struct {
	Wall, CPU time.Duration
	MaxRSS    int64 // bytes
}

// Builtin reports whether name is measured from the command, not read from its output.
func Builtin(name string) bool {
	_, ok := Usage{}.readings()[name]
	return ok
}

func (u Usage) readings() map[string]Reading {
	return map[string]Reading{
		"wall": {Value: u.Wall.Seconds(), Unit: seconds},
		"cpu":  {Value: u.CPU.Seconds(), Unit: seconds},
		"rss":  {Value: float64(u.MaxRSS), Unit: byteUnit},
	}
}
