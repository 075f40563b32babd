package agent

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

type failure struct {
	run.Failure
	// crowded means that the model is out of quota or capacity.
	crowded bool
	// exhausted means a limit that outlasts the agent's own retries.
	exhausted bool
}

func transient(message string) *failure {
	return &failure{Failure: run.Failure{Kind: run.Transient, Message: message}}
}

func outage(message string) *failure {
	f := transient(message)
	f.Outage = true
	return f
}

func fatal(message, fix string) *failure {
	return &failure{Failure: run.Failure{Kind: run.Fatal, Message: message, Fix: fix}}
}

const modelFix = "Give --model a name that the agent knows, or leave it out to use the agent's default."

var (
	statusPattern = text.LazyRegexp(`(?i)(?:^(?:error: )?|\b(?:status|http|error code|api error):? |"code": ?)([45]\d\d)\b`)

	billingWords  = text.LazyRegexp(`(?i)insufficient[_ ](?:quota|credits?|funds|balance)|credit balance is too low|billing_error|^quota exceeded\. check your plan`)
	usageWords    = text.LazyRegexp(`(?i)usage[_ ]limit|hit your [\w -]{0,20}limit|(?:hour|daily|weekly|monthly|session) limit|exhausted your|quota will reset|out of extra usage`)
	rateWords     = text.LazyRegexp(`(?i)rate[_ -]?limit|too many requests|quota|resource(?: has been |_)exhausted`)
	capacityWords = text.LazyRegexp(`(?i)overloaded|capacity|high demand`)
	networkWords  = text.LazyRegexp(`(?i)\bE(?:CONN[A-Z]+|NOTFOUND|TIMEDOUT|AI_AGAIN|(?:NET|HOST)UNREACH)\b|connection (?:error|failed|refused|reset|dropped)|` +
		`(?:cannot|unable to) connect|network error|fetch failed|stream disconnected|error sending request|request timed out|^terminated|API Error: (?:terminated|Internal error)`)
	loginWords = text.LazyRegexp(`(?i)(?:invalid|incorrect|missing|no)[_ ](?:x-)?api[_ -]?key|api key (?:is )?(?:not valid|invalid|missing|expired)|` +
		`unauthori[sz]ed|unauthenticated|authentication[_ ](?:failed|error|required)|not logged in|/login|(?:log|sign) in again|` +
		`token (?:has )?(?:expired|been revoked)|missing environment variable|no (?:\w+ )?provider (?:is )?configured`)
	modelWords = text.LazyRegexp(`(?i)model_?not_?found|(?:unknown|invalid|unsupported) model|not a valid model|` +
		`\bmodels?\b[^\n]{0,100}(?:does not exist|not found|is not supported)`)
)

// classify sorts an error that the agent reported about itself. status is the
// HTTP status, or 0 when the agent gives none apart from the message.
func (c *call) classify(status int, message string) *failure {
	message = cmp.Or(strings.TrimSpace(message), "the agent reported an error and gave no reason")
	if match := statusPattern().FindStringSubmatch(message); status == 0 && match != nil {
		status, _ = strconv.Atoi(match[1])
	}
	limit := func(exhausted bool) *failure {
		f := run.Failure{Kind: run.Limit, Message: message, RetryAt: resetTime(message, time.Now())}
		return &failure{Failure: f, crowded: true, exhausted: exhausted}
	}
	switch {
	case status == http.StatusUnauthorized:
		return fatal(message, c.adapter.login)
	case usageWords().MatchString(message):
		return limit(true)
	case status == http.StatusPaymentRequired || billingWords().MatchString(message):
		f := fatal(message, "Add credit to the account that the agent uses.")
		f.crowded = true
		return f
	case status == http.StatusTooManyRequests || rateWords().MatchString(message):
		return limit(false)
	case status >= http.StatusInternalServerError || capacityWords().MatchString(message):
		f := outage(message)
		f.crowded = status == http.StatusServiceUnavailable || status == 529 || capacityWords().MatchString(message)
		return f
	case status == http.StatusNotFound || modelWords().MatchString(message):
		return fatal(message, modelFix)
	case status == http.StatusForbidden || loginWords().MatchString(message):
		return fatal(message, c.adapter.login)
	case networkWords().MatchString(message):
		return outage(message)
	}
	return transient(message)
}
