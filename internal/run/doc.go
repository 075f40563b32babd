// Package run is what every kind of run has in common: its events, its limits,
// its agent's settings, and the summary and rows that hone reports. It is pure.
//
// A kind of run is a [Machine]. It folds events into its state with Apply, and
// says with Ready what should happen next. Policy belongs in Ready and facts in
// Apply: whatever a machine decides travels inside an action, the action is
// journalled before it runs, and replay only calls Apply. A later version with
// other rules therefore never rewrites history.
//
// Journals store these types and --json prints them, so a field may be added but
// never removed or renamed.
package run
