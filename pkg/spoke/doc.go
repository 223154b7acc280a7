// Package spoke connects a game to Waygate.
//
// A spoke declares each tool in a JSON contract and gives it a typed handler
// with [Handle]. The package does the rest: it announces the tools, validates
// arguments, checks roles, asks admins for approval, writes the audit log, bounds
// concurrency, enforces deadlines, recovers from panics, sends heartbeats, reconnects
// for ever, and lets running calls finish when it is told to stop.
//
// docs/guides/writing-a-spoke.md is the guide, and package spoketest runs a spoke
// against a real hub in tests.
package spoke
