// Package scenarios holds scripted tests of the controllers on a simulated fleet. They read like the end-to-end tests, but
// run on one goroutine and by a simulated clock, so they take milliseconds and always take the same course. The audit
// judges every change that they make. scope_test.go has what a test can do and ask.
package scenarios
