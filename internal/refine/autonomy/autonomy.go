// Package autonomy decides whether a prompt that no person wrote may run
// without one being asked. It reads words, so it catches a report that asks
// plainly for something drastic, and not one that sets out to hide it. It is pure.
package autonomy

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hone/hone/internal/refine/lens"
	"github.com/hone/hone/internal/text"
)

// Limits are what the operator allows without being asked.
type Limits struct {
	// Scope holds paths and globs. Empty means the whole repository.
	Scope []string `json:"scope,omitempty"`
	// Tokens bounds the expected use of one iteration, and Children its parts.
	Tokens   int64 `json:"tokens"`
	Children int   `json:"children"`
}

// Finding is a reason to ask.
type Finding struct {
	// Check is destructive, scope or cost.
	Check  string `json:"check"`
	Detail string `json:"detail"`
}

func (f Finding) String() string { return f.Check + ": " + f.Detail }

// gap is a few words within a sentence.
const gap = ` (?:[^\s.;]+ ){0,3}`

var destructive = text.LazyRegexp(strings.Join([]string{
	`\bforce[- ]?push`, `\bpush` + gap + `(?:--force|-f\b|--mirror|--delete)`, `\breset --hard`, `\bfilter-(?:branch|repo)\b`,
	`\brewrit\w+ (?:the )?(?:git|commit) history`,
	`\b(?:repo|repository|release) (?:archive|delete)\b`, `\b(?:archiv|delet)(?:e|ing) (?:(?:the|this|all|every|old) )*(?:repo|repositor(?:y|ies)|releases?)\b`,
	`\b(?:delet|remov)(?:e|ing) (?:all|every)` + gap + `(?:branch|branches|tags)\b`,
	`\b(?:delet|remov)(?:e|ing) (?:the )?(?:main|master|default) branch\b`, `\bgit clean -\w*f`,
	`\b(?:mass|bulk)[- ](?:re)?label`, `\b(?:re)?label (?:all|every)` + gap + `issues?\b`,
	`\bprod(?:uction)? (?:database|db)\b`, `\b(?:drop|wipe|truncate)` + gap + `(?:database|table|schema)s?\b`,
	`\brm (?:-\S+ )+["']?(?:/|~|\$home|\*|\.git\b|\.\.|\./?(?: |$))`,
}, "|"))

var (
	negated   = text.LazyRegexp(`(?:\bnever|\b(?:do|does|must|shall) not|\bdon['’]t|\bno|\bwithout) (?:(?:ever|use|run|touch|git|a|the) )*$`)
	elsewhere = text.LazyRegexp(`(?:^|[\s"'(=` + "`" + `])((?:~|\$HOME|\.\.|/(?:etc|root|home|Users|usr/local|var|opt|srv))/[\w./-]*\w)`)
)

// Intent returns what in a prompt is destructive or out of scope.
func (l Limits) Intent(prompt string) []Finding {
	var findings []Finding
	add := func(check, format string, args ...any) {
		if f := (Finding{check, fmt.Sprintf(format, args...)}); !slices.Contains(findings, f) && len(findings) < 20 {
			findings = append(findings, f)
		}
	}
	words := strings.Join(strings.Fields(strings.NewReplacer("`", "", "**", "").Replace(strings.ToLower(prompt))), " ")
	for _, span := range destructive().FindAllStringIndex(words, -1) {
		if !negated().MatchString(words[max(0, span[0]-40):span[0]]) {
			add("destructive", "it says %q", words[span[0]:span[1]])
		}
	}
	for _, match := range elsewhere().FindAllStringSubmatch(prompt, -1) {
		add("scope", "%s is outside the repository", match[1])
	}
	for _, file := range lens.Files(prompt) {
		if !l.allows(path.Clean(file)) {
			add("scope", "%s is outside --scope", file)
		}
	}
	return findings
}

func (l Limits) allows(file string) bool {
	return len(l.Scope) == 0 || slices.ContainsFunc(l.Scope, func(pattern string) bool {
		pattern = path.Clean(pattern)
		return file == pattern || doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(path.Join(pattern, "**"), file)
	})
}

// Cost returns what is too costly about a prompt with that many children, which
// takes that many handoffs, when each of the last ones used tokensEach.
func (l Limits) Cost(children, handoffs int, tokensEach int64) []Finding {
	var findings []Finding
	if expected := int64(handoffs) * tokensEach; expected > l.Tokens {
		findings = append(findings, Finding{"cost", fmt.Sprintf("going by the last iteration it needs %d tokens, and the limit is %d", expected, l.Tokens)})
	}
	if children > l.Children {
		findings = append(findings, Finding{"cost", fmt.Sprintf("it has %d children, and the limit is %d", children, l.Children)})
	}
	return findings
}
