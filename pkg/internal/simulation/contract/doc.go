// Package contract has tests of what Tideway assumes of Kubernetes. Each is written once, and runs against both a real API
// server and the one in package apiserver, so the simulation cannot rest on behaviour that Kubernetes lacks.
package contract
