package secret

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Masking a shorter value would garble ordinary text.
const (
	minPassword = 6
	minToken    = 8
	minPart     = 20 // one line of a PEM key, or the token after "Bearer"
)

var (
	passwordFragments = []string{"PASSWORD", "PASSWD", "PASSPHRASE"}
	secretFragments   = []string{"KEY", "TOKEN", "SECRET", "CREDENTIAL", "AUTHORIZATION", "WEBHOOK", "COOKIE", "CONNECTION_STRING", "_PWD"}
	secretWords       = []string{"AUTH", "PASS", "PAT", "JWT", "CREDS", "DSN", "HEADERS"}
	// lookalikes contain one of the fragments by chance.
	lookalikes   = []string{"KEYBOARD", "KEYMAP", "KEYRING", "KEYCLOAK", "MONKEY", "TOKENIZER", "GIT_CONFIG_KEY"}
	settingWords = []string{"FILE", "PATH", "DIR", "HOME", "SOCK", "TYPE", "MODE", "METHOD", "BACKEND", "PROVIDER", "HELPER", "NAME"}
	rootFolders  = []string{"/home/", "/Users/", "/root/", "/etc/", "/var/", "/run/", "/tmp/", "/usr/", "/opt/", "/mnt/", "/private/"}
)

// finding is a secret, with the text that must surround it if it is too short to stand alone.
type finding struct{ before, value, after string }

func secretsIn(name, value string) []finding {
	value = strings.TrimSpace(value)
	found := urlSecrets(value)
	if shortest, secret := classify(name); !secret || len(value) < shortest || harmless(value) {
		return found
	}
	found = append(found, finding{value: value})
	for part := range strings.FieldsSeq(value) {
		if len(part) >= minPart {
			found = append(found, finding{value: part})
		}
	}
	return found
}

// classify tells whether a variable's name suggests a secret, and the least length worth masking.
func classify(name string) (shortest int, secret bool) {
	name = strings.ToUpper(name)
	for _, lookalike := range lookalikes {
		name = strings.ReplaceAll(name, lookalike, "")
	}
	words := strings.Split(name, "_")
	inName := func(fragment string) bool { return strings.Contains(name, fragment) }
	switch {
	case slices.Contains(settingWords, words[len(words)-1]):
		return 0, false
	case slices.ContainsFunc(passwordFragments, inName):
		return minPassword, true
	}
	return minToken, slices.ContainsFunc(secretFragments, inName) ||
		slices.ContainsFunc(words, func(word string) bool { return slices.Contains(secretWords, word) })
}

func harmless(value string) bool {
	if _, err := strconv.ParseFloat(value, 64); err == nil && len(value) < 16 {
		return true
	}
	if slices.Contains([]string{"enabled", "disabled", "default", "required", "optional", "undefined"}, strings.ToLower(value)) {
		return true
	}
	// A leading slash alone proves nothing: one base64 key in 64 has it.
	starts := func(prefix string) bool { return strings.HasPrefix(value, prefix) }
	return starts("./") || starts("../") || starts("~/") || slices.ContainsFunc(rootFolders, starts) ||
		starts("/") && strings.Count(value, "/") > 1 && strings.ContainsAny(value, "._-")
}

// urlSecrets finds the credentials in scheme://user:password@host, whatever the variable is called.
func urlSecrets(value string) (found []finding) {
	for _, rest := range strings.Split(value, "://")[1:] {
		if end := strings.IndexAny(rest, "/ \n"); end >= 0 {
			rest = rest[:end]
		}
		at := strings.LastIndexByte(rest, '@')
		if at < 0 {
			continue
		}
		user, password, _ := strings.Cut(rest[:at], ":")
		if len(user) >= minPart { // a token in place of a user
			found = append(found, finding{value: user})
		}
		switch {
		case password == "":
		case len(password) < minToken || password == user: // postgres:postgres
			found = append(found, finding{":", password, "@"})
		default:
			found = append(found, finding{value: password})
			if decoded, err := url.PathUnescape(password); err == nil && len(decoded) >= minPassword {
				found = append(found, finding{value: decoded})
			}
		}
	}
	return found
}

// spellings lists how programs write a value, with repeats.
func spellings(value string) []string {
	escaped := jsonEscape(value, false)
	return []string{
		value,
		url.QueryEscape(value),
		escaped,
		jsonEscape(value, true),                // as Go does
		asciiOnly(escaped),                     // as Python does
		strings.ReplaceAll(escaped, "/", `\/`), // as PHP does
		jsonEscape(escaped, false),             // a tool's JSON inside an agent's event
	}
}

func jsonEscape(value string, html bool) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(html)
	_ = encoder.Encode(value) // a string always encodes
	return out.String()[len(`"`) : out.Len()-len("\"\n")]
}

func asciiOnly(value string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(value)) {
		if unit < utf8.RuneSelf {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// label needs no escaping, so masked JSON is still JSON.
func label(name string) string {
	return "[masked " + url.QueryEscape(name) + "]"
}
