package cli

import "github.com/spf13/cobra"

func overviewCommands() []*cobra.Command { return nil }
