// Etcd is the etcd program, for the tests that run a hub's pods as local processes.
package main

import (
	"os"

	"go.etcd.io/etcd/server/v3/etcdmain"
)

func main() { etcdmain.Main(os.Args) }
