package result

import (
	"slices"
	"strings"
)

// split finds the front matter, and takes off whatever the result is wrapped in.
func split(lines []string) (front, body []string, found bool) {
	open := -1
	for i, line := range lines {
		if !isRule(line) && !isFence(line) {
			continue
		}
		if open >= 0 && holdsGrade(lines[open+1:i]) {
			front, body = lines[open+1:i], lines[i+1:]
			if before := trimEnd(lines[:open]); len(before) > 0 && isFence(before[len(before)-1]) && countFences(before)%2 == 1 && isRule(line) {
				body = unwrap(body)
			}
			return front, trimEnd(body), true
		}
		open = i
	}
	return nil, nil, false
}

// holdsGrade tells front matter from prose that happens to lie between two rules.
func holdsGrade(lines []string) bool {
	return slices.ContainsFunc(entriesOf(lines), func(e entry) bool {
		return e.key == "status" || e.key == "quality" || e.key == "completeness"
	})
}

// unwrap removes the end of a fence that opened before the front matter. Models
// nest fences of the same length, so Markdown's own rule would end it too soon.
func unwrap(body []string) []string {
	first := slices.IndexFunc(body, func(line string) bool { return !isBlank(line) })
	if first >= 0 && isBareFence(body[first]) && countFences(body)%2 == 1 {
		return body[first+1:] // it held the front matter alone
	}
	for i, line := range slices.Backward(body) {
		if !isBareFence(line) {
			continue
		}
		if inside := trimEnd(body[:i]); len(inside) > 0 && isMarker(inside[len(inside)-1]) {
			return inside // what follows the fence is chat
		}
		if countFences(body)%2 == 1 {
			return slices.Concat(body[:i], body[i+1:])
		}
		break
	}
	return body
}

func isRule(line string) bool {
	line = strings.TrimRight(line, " \t\u00a0")
	return len(line) >= 3 && strings.Trim(line, "-") == ""
}

func isFence(line string) bool {
	return strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")
}

func isBareFence(line string) bool { return isFence(line) && strings.Trim(line, "`~ \t") == "" }

func countFences(lines []string) (n int) {
	for _, line := range lines {
		if isFence(line) {
			n++
		}
	}
	return n
}
