// Package statefile reads and writes the files of the autoresearch tool:
// .autoresearch/state.json, autoresearch-results.tsv and their archive.
//
// The files belong to the repository and to whoever edits them, so an edit
// keeps every key that it does not name, no path is ever taken from their
// content, and no link inside the repository is followed.
package statefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/yamldoc"
)

const schemaVersion = 1

// The values of "status".
const (
	Initialized = "initialized"
	Running     = "running"
	Stopping    = "stopping"
	Stopped     = "stopped"
	Completed   = "completed"
)

// The values of "mode".
const (
	Foreground = "foreground"
	Background = "background"
)

// The keys of the flags.
const (
	StopRequested    = "flags.stop_requested"
	NeedsHuman       = "flags.needs_human"
	BackgroundActive = "flags.background_active"
	StopReady        = "flags.stop_ready"
)

// WholeRepository is the "scope" of a run that was given none.
const WholeRepository = "current repository"

// State is the content of a state file. Keys are dotted paths.
type State struct {
	// json may hold bytes that are not UTF-8, which go back into the file as they came.
	json string
	// saved is the file as it was read, whose encoding and line ends Bytes keeps.
	saved []byte
}

// shape is what a key must hold.
type shape struct {
	name string
	fits func(gjson.Result) bool
}

var (
	aString = shape{"a string", func(v gjson.Result) bool { return v.Type == gjson.String }}
	aCount  = shape{"a whole number", func(v gjson.Result) bool {
		return v.Type == gjson.Number && v.Num == float64(v.Int()) && v.Num >= 0 && v.Num < 1e9
	}}
	aBool    = shape{"true or false", gjson.Result.IsBool}
	aList    = shape{"a list", gjson.Result.IsArray}
	anObject = shape{"an object", gjson.Result.IsObject}
)

func oneOf(words ...string) shape {
	return shape{"one of " + strings.Join(words, ", "), func(v gjson.Result) bool { return slices.Contains(words, v.Str) }}
}

var schema = []struct {
	shape
	required, optional string
}{
	{anObject, "metric label_requirements artifact_paths stats flags", "memory last_iteration hone"},
	{aString, "run_id created_at updated_at mode goal scope metric.name verify", "guard deadline_at"},
	{oneOf(Initialized, Running, Stopping, Stopped, Completed, AskHuman), "status", ""},
	{oneOf("lower", "higher"), "metric.direction", ""},
	{aCount, "schema_version stats.total_iterations stats.kept stats.discarded stats.needs_human", "iterations_cap stats.consecutive_discards max_no_progress"},
	{aBool, StopRequested + " " + NeedsHuman + " " + BackgroundActive + " " + StopReady, ""},
	{aList, "", "label_requirements.keep label_requirements.stop"},
}

// Parse checks the content of a state file.
func Parse(content string) (*State, error) {
	saved := []byte(content)
	source, err := text.Decode(saved)
	if err != nil {
		return nil, err
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(source), new(json.RawMessage))); ok {
		return nil, fmt.Errorf("line %d is not JSON (%w)", 1+strings.Count(source[:max(0, syntax.Offset-1)], "\n"), syntax)
	}
	// This bounds size and depth, and refuses a repeated key, of which jq would
	// show one value while hone read the other.
	if _, err := yamldoc.Parse(text.Valid(source)); err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, []byte(source)) // known to be valid
	s := &State{compact.String(), saved}
	if v := s.Get("schema_version"); aCount.fits(v) && v.Int() != schemaVersion {
		return nil, fmt.Errorf("it has schema_version %d, and hone reads version %d", v.Int(), schemaVersion)
	}
	for _, rule := range schema {
		for key := range strings.FieldsSeq(rule.required) {
			if s.Get(key).Type == gjson.Null {
				return nil, fmt.Errorf("it lacks the key %q (in lower case), so it may be another tool's file", key)
			}
		}
		for key := range strings.FieldsSeq(rule.required + " " + rule.optional) {
			if v := s.Get(key); v.Type != gjson.Null && !rule.fits(v) {
				return nil, fmt.Errorf("%q must be %s", key, rule.name)
			}
		}
	}
	if _, err := time.Parse(time.RFC3339, s.Text("deadline_at")); err != nil && s.Text("deadline_at") != "" {
		return nil, errors.New(`"deadline_at" must be a time such as 2026-05-12T10:30:00Z`)
	}
	return s, nil
}

// Get returns the value of a key.
func (s *State) Get(key string) gjson.Result { return gjson.Get(text.Valid(s.json), key) }

// Text returns a key's value as text, or "" if it is unset.
func (s *State) Text(key string) string { return s.Get(key).String() }

// Count returns a key's value as a whole number, or 0 if it is unset.
func (s *State) Count(key string) int { return int(s.Get(key).Int()) }

// Flag returns whether a key is true.
func (s *State) Flag(key string) bool { return s.Get(key).Bool() }

// List returns the strings under a key.
func (s *State) List(key string) []string { return text.Strings(s.Get(key).Array()) }

// Set gives a key a value that JSON can hold. nil and "" remove the key.
func (s *State) Set(key string, value any) {
	// Neither call can fail: keys are constants, and Parse has checked their parents.
	if value == nil || value == "" {
		s.json, _ = sjson.Delete(s.json, key)
		return
	}
	// A run repeats the goal that it read here. Writing that back would lose the bytes it could not read.
	if was := gjson.Get(s.json, key).Str; value == text.Valid(was) && value != was {
		return
	}
	var encoded strings.Builder
	if text.WriteJSON(&encoded, value, "") == nil {
		s.json, _ = sjson.SetRaw(s.json, key, strings.TrimSpace(encoded.String()))
	}
}

// Clone returns a copy.
func (s *State) Clone() *State { return &State{s.json, s.saved} }

// MarshalJSON returns the state with its keys in the file's order.
func (s *State) MarshalJSON() ([]byte, error) { return []byte(text.Valid(s.json)), nil }

// Bytes returns the text of the file.
func (s *State) Bytes() []byte {
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(s.json), "", "  ") // known to be valid
	return text.EncodeLike(s.saved, out.String()+"\n")
}

// Timestamp formats a time as the files do.
func Timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
