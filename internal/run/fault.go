package run

// Fault is something that keeps an attempt from being kept.
type Fault struct {
	Reason Reason `json:"reason"`
	// Detail is one line.
	Detail string `json:"detail"`
	// Output is the end of what the command or the agent printed.
	Output string `json:"output,omitempty"`
	// Incumbent means that the fault is not the candidate's.
	Incumbent bool `json:"incumbent,omitempty"`
}
