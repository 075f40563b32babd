// Package report presents a run to people: as a page, a chart, or a pull
// request description. It claims no more than the run's evidence allows, and
// text from the run stays text in every format.
package report
