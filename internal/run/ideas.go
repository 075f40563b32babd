package run

// Ideas is how the user's ideas fared. The lists hold the iterations that tried them.
type Ideas struct {
	Kept      []int `json:"kept,omitempty"`
	Held      []int `json:"held,omitempty"`
	Discarded []int `json:"discarded,omitempty"`
	Untried   int   `json:"untried,omitempty"`
}

// TallyIdeas sorts the rows that tried an idea by their verdicts.
func TallyIdeas(rows []Row, untried int) *Ideas {
	ideas := &Ideas{Untried: untried}
	for i := range rows {
		switch row := &rows[i]; {
		case row.Idea == "":
		case row.Status == Keep:
			ideas.Kept = append(ideas.Kept, row.Iteration)
		case row.Held:
			ideas.Held = append(ideas.Held, row.Iteration)
		case row.Status == Discard:
			ideas.Discarded = append(ideas.Discarded, row.Iteration)
		}
	}
	return ideas
}
