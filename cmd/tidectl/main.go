// Command tidectl manages a Tideway fleet and runs a local sandbox.
package main

import (
	"os"

	"github.com/tideway-io/tideway/pkg/cli"
)

func main() {
	os.Exit(cli.Run(os.Args[1:]))
}
