package cli

import "github.com/spf13/cobra"

func migrateCommands() []*cobra.Command { return nil }
