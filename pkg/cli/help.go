package cli

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tideway-io/tideway/pkg/internal/cli/reference"
	"github.com/tideway-io/tideway/pkg/version"
)

const helpWidth = 120

// walk visits a command, and then those below it.
func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		walk(child, visit)
	}
}

// reword changes those help texts of a command that contain something.
func reword(cmd *cobra.Command, containing string, change func(string) string) {
	texts := []*string{&cmd.Short, &cmd.Long, &cmd.Example}
	cmd.Flags().VisitAll(func(f *pflag.Flag) { texts = append(texts, &f.Usage) })
	for _, text := range texts {
		if strings.Contains(*text, containing) {
			*text = change(*text)
		}
	}
}

func asPlugin(root *cobra.Command) {
	const name = "kubectl tide"
	root.Use, root.Annotations = plugin, map[string]string{cobra.CommandDisplayNameAnnotation: name}
	walk(root, func(cmd *cobra.Command) {
		if cmd.Name() == "completion" || cmd.HasParent() && cmd.Parent().Name() == "completion" {
			// A shell completes the first word, so these are about the program by its own name.
			reword(cmd, program, strings.NewReplacer(program, plugin).Replace)
		}
		reword(cmd, program+" ", strings.NewReplacer(program+" ", name+" ").Replace)
	})
}

// finishHelp adds cobra's own commands, and sorts all into their groups.
func finishHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", fmt.Sprintf(".FlagUsagesWrapped %d ", helpWidth)))
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
	}
	for _, cmd := range root.Commands() {
		cmd.GroupID = groups[len(groups)-1].title
		for _, group := range groups {
			if slices.Contains(strings.Fields(group.commands), cmd.Name()) {
				cmd.GroupID = group.title
			}
		}
		switch cmd.Name() {
		case "help":
			cmd.Example = "  tidectl help get"
		case "completion":
			cmd.Short, cmd.Long = "Print the script that makes a shell complete commands, objects and cluster names", ""
			for _, shell := range cmd.Commands() {
				shell.Example = map[string]string{
					"bash": "  source <(tidectl completion bash)", "zsh": "  source <(tidectl completion zsh)",
					"fish": "  tidectl completion fish | source", "powershell": "  tidectl completion powershell | Out-String | Invoke-Expression",
				}[shell.Name()]
			}
		}
		walk(cmd, finishParent)
	}
}

// finishParent has a command that only holds others show their examples, and fail for a word that is none of them.
func finishParent(cmd *cobra.Command) {
	if !cmd.HasSubCommands() {
		return
	}
	if cmd.Example == "" {
		var lines []string
		for _, child := range cmd.Commands() {
			example := strings.Split(child.Example, "\n")
			if i := slices.IndexFunc(example, func(line string) bool { return strings.Contains(line, child.CommandPath()) }); i >= 0 {
				lines = append(lines, example[i])
			}
		}
		cmd.Example = strings.Join(lines, "\n")
	}
	if !cmd.Runnable() {
		cmd.Args, cmd.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
}

func newVersion() *cobra.Command {
	var output format
	cmd := &cobra.Command{
		Use: "version", Short: "Print the version of this program", Example: "  tidectl version\n  tidectl version -o json", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			build := struct {
				Version   string `json:"version"`
				GoVersion string `json:"goVersion"`
				Platform  string `json:"platform"`
			}{version.String(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
			return output.print(cmd, build, func(out io.Writer) error {
				_, err := fmt.Fprintf(out, "%s %s (%s, %s)\n", program, build.Version, build.GoVersion, build.Platform)
				return err
			})
		},
	}
	output.addFlag(cmd)
	return cmd
}

func newReference() *cobra.Command {
	return &cobra.Command{
		Use: "reference FILE", Short: "Write the command reference", Hidden: true, Args: oneArgument("file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return os.WriteFile(args[0], []byte(reference.Markdown(cmd.Root())), 0o644)
		},
	}
}
