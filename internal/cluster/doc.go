// Package cluster has a metric run's agent calls and measurements done on other
// machines. It is the only package that links Temporal.
//
// The coordinator drives the run as hone does, and starts one workflow for each
// action. It also executes those workflows; workers execute only their activities.
// Commits travel by a git remote, and everything else in payloads.
//
// It keeps these invariants:
//
//   - The journal is the only record. A workflow's id follows from it, so a
//     coordinator that crashed finds its work again and counts it once.
//   - An action runs on one worker, so both samples of a pair do.
//   - A machine takes one measurement at a time, whatever the run.
//   - A worker checks every job against its own approvals before it does anything.
//   - Nothing from a payload becomes a path, a ref or an argument unchecked.
//   - No secret from either side's environment is in a payload.
package cluster
