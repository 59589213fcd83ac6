package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	walk(newRoot(), func(cmd *cobra.Command) {
		if cmd.Runnable() && !cmd.Hidden && !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
	})
}

func TestHelpNamesOnlyCommandsThatExist(t *testing.T) {
	root := newRoot()
	use := regexp.MustCompile(`(?m)(?:^ *|['"|(] ?)(tidectl|kubectl) ([a-z][a-z-]*)`)
	walk(root, func(cmd *cobra.Command) {
		fromKubectl := cmd.Flag("request-timeout") != nil
		for _, match := range use.FindAllStringSubmatch(cmd.Long+"\n"+cmd.UsageString(), -1) {
			if _, _, err := root.Find(match[2:]); match[1] == program && err != nil || match[1] != program && fromKubectl {
				t.Errorf("the help of %s says %q", cmd.CommandPath(), match[0])
			}
		}
	})
}

func TestEveryCommandIsInAGroupByName(t *testing.T) {
	for _, cmd := range newRoot().Commands() {
		if !cmd.Hidden && !slices.ContainsFunc(groups, func(g struct{ title, commands string }) bool {
			return slices.Contains(strings.Fields(g.commands), cmd.Name())
		}) {
			t.Errorf("%s is in no group", cmd.Name())
		}
	}
}

func TestFlagsMeanTheSameEverywhere(t *testing.T) {
	walk(newRoot(), func(cmd *cobra.Command) {
		if context := cmd.Flag("context"); context != nil {
			if err := cmd.ParseFlags([]string{"--karmada-context", cmd.CommandPath()}); err != nil || context.Value.String() != cmd.CommandPath() {
				t.Errorf("for %s, --karmada-context leaves --context at %q (error: %v)", cmd.CommandPath(), context.Value, err)
			}
		}
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if f.Shorthand == "C" && f.Name != "clusters" {
				t.Errorf("for %s, -C is --%s", cmd.CommandPath(), f.Name)
			}
		})
	})
}

func TestScope(t *testing.T) {
	const refusal = ""
	for _, c := range []struct{ usual, flags, want string }{
		{onHub, "", onHub},
		{inMembers, "", inMembers},
		{onHub, "-C east", inMembers},
		{onHub, "--cluster east", inMembers},
		{onHub, "-C east --operation-scope all", everywhere},
		{inMembers, "--operation-scope karmada", onHub},
		{onHub, "-C east --operation-scope karmada", refusal},
		{onHub, "--clusters=", refusal},
		{onHub, "-C east,", refusal},
		{onHub, "--operation-scope member", refusal},
		{onHub, "--member-timeout 0", refusal},
	} {
		cmd, got := &cobra.Command{}, refusal
		s := (&kube{}).addScope(cmd, c.usual)
		err := cmd.ParseFlags(strings.Fields(c.flags))
		if err == nil {
			got, err = s.where()
		}
		if got != c.want || (err != nil) != (c.want == refusal) {
			t.Errorf("%q where %s is usual gives %q (error: %v), want %q", c.flags, c.usual, got, err, c.want)
		}
	}
}
