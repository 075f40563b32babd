package agent

import (
	"strings"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
)

// The methods in this file are how an adapter reports what its agent is doing.

// report passes on a line of activity.
func (c *call) report(line string) {
	line = text.Line(c.masker.Mask(line), maxActivity)
	if line == "" {
		return
	}
	c.recent = append(c.recent[max(0, len(c.recent)-maxRecent+1):], line)
	if c.Activity != nil {
		c.Activity(line)
	}
}

// progress notes that the model has answered.
func (c *call) progress() {
	c.worked, c.trouble = true, nil
}

// act reports the use of a tool on a file, a command or the like.
func (c *call) act(tool, subject string) {
	c.progress()
	c.report(tool + " " + strings.ReplaceAll(subject, c.Dir+"/", ""))
}

// say records a message from the model. The last one is the final message.
func (c *call) say(message string) {
	c.progress()
	if strings.TrimSpace(message) != "" {
		c.text = message
		c.report(text.Head(message, 4096))
	}
}

// finish notes the agent's final event. An agent that then lingers is ended.
func (c *call) finish() {
	if !c.finished {
		c.finished = true
		close(c.done)
	}
}

// retrying notes an error that the agent will retry by itself. A refreshed
// login can cure one refusal, but not two in a row; and a crowded model is not
// worth waiting for when the strong one can take over.
func (c *call) retrying(f *failure) {
	refusedTwice := f.Kind == run.Fatal && c.trouble != nil && c.trouble.Kind == run.Fatal
	if refusedTwice || f.exhausted || f.crowded && c.model.Name != c.config.Strong.Name {
		c.failure = f
		c.stop() // it would go on retrying in vain
	}
	c.trouble = f
	c.report("Retrying: " + f.Message)
}

// checkBudget ends the agent if it has used up the room that it was given.
func (c *call) checkBudget() {
	if !c.finished && c.Left.Reached(c.spend(), 0) != "" {
		c.cut = true
		c.stop()
	}
}

// endTurn counts a turn whose tools have run, for agents with no limit of their own.
func (c *call) endTurn() {
	c.turns++
	if c.MaxTurns > 0 && c.turns >= c.MaxTurns {
		c.cut = true
		c.stop()
	}
}

// sayPart gathers a message that arrives in pieces, until endMessage.
func (c *call) sayPart(part string) {
	c.progress()
	_, _ = c.streamed.Write([]byte(part))
}

func (c *call) endMessage() {
	if message := c.streamed.String(); message != "" {
		c.say(message)
		c.streamed = clip{}
	}
}
