package cli

import "github.com/spf13/cobra"

func pullCommands() []*cobra.Command { return nil }
