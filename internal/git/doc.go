// Package git is all of hone's use of git: reading the user's repository,
// recording attempts in it, and the trees in which agents and commands run.
//
// It keeps these invariants:
//
//   - The user's files, index, HEAD, stash and config are never written. hone
//     adds objects, its own refs, and lines in info/exclude.
//   - No program that the repository or its .git names is run. Commands that
//     read or write files go through a private git directory, which shares the
//     user's objects but holds only a short list of their settings. The others
//     are plumbing, with hooks and transports off.
//   - The .git inside a tree is a disposable clone for whatever runs there. hone
//     never reads it, so commits and index tricks made in it hide nothing.
//   - Objects and refs are flushed to disk before their names are returned.
//   - Any operation may be killed at any instant and then repeated.
//
// [User] alone steps outside the first three, to deliver a result on request.
//
// A Repo is safe for concurrent use. A Tree has one user at a time, in one
// process; different trees are independent.
package git
