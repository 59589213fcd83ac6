package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tideway-io/tideway/pkg/internal/cli/reach"
)

// The values of --operation-scope.
const (
	onHub      = "karmada"
	inMembers  = "members"
	everywhere = "all"
)

// clusterNames is the value of -C.
type clusterNames []string

func (*clusterNames) Type() string     { return "names" }
func (c *clusterNames) String() string { return strings.Join(*c, ",") }

// Set refuses an empty name, so that an unset shell variable does not stand for the hub or for every member.
func (c *clusterNames) Set(text string) error {
	for name := range strings.SplitSeq(text, ",") {
		if name = strings.TrimSpace(name); name == "" {
			return errors.New("a cluster's name is empty")
		} else if !slices.Contains(*c, name) {
			*c = append(*c, name)
		}
	}
	return nil
}

func (k *kube) addClusterFlag(cmd *cobra.Command, names *clusterNames, usage string) {
	cmd.Flags().VarP(names, "clusters", "C", usage)
	addAlias(cmd.Flags(), "cluster", "clusters")
	for _, name := range []string{"clusters", "cluster"} {
		_ = cmd.RegisterFlagCompletionFunc(name, k.completeClusters) // the flag is new
	}
}

// addAlias gives a flag a second name, which help does not show.
func addAlias(flags *pflag.FlagSet, alias, name string) {
	flags.Func(alias, "the same as --"+name, func(value string) error { return flags.Set(name, value) })
	flags.Lookup(alias).Hidden = true
}

func (k *kube) completeClusters(cmd *cobra.Command, _ []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
	defer cancel()
	if hub, err := k.connect(); err == nil {
		clusters, _ := hub.Clusters(ctx) // a shell has no place for the error
		before := typed[:strings.LastIndex(typed, ",")+1]
		for _, cluster := range clusters {
			if strings.HasPrefix(before+cluster.Name, typed) && !slices.Contains(strings.Split(before, ","), cluster.Name) {
				names = append(names, before+cluster.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// scope holds the flags that say which clusters a command reads.
type scope struct {
	*kube
	usual, given string
	clusters     clusterNames
	access       reach.Access
}

func (k *kube) addScope(cmd *cobra.Command, usual string) *scope {
	s := &scope{kube: k, usual: usual}
	k.addClusterFlag(cmd, &s.clusters, "the members to ask, separated by commas")
	cmd.Flags().StringVar(&s.given, "operation-scope", "", "karmada (the hub), members or all (default: "+usual+map[string]string{onHub: ", or members with -C"}[usual]+")")
	addAccessFlags(cmd, &s.access)
	_ = cmd.RegisterFlagCompletionFunc("operation-scope", cobra.FixedCompletions([]string{onHub, inMembers, everywhere}, cobra.ShellCompDirectiveNoFileComp)) // the flag is new
	return s
}

func addAccessFlags(cmd *cobra.Command, access *reach.Access) {
	cmd.Flags().DurationVar(&access.Deadline, "member-timeout", 10*time.Second, "how long each cluster has to answer")
	cmd.Flags().BoolVar(&access.ViaSecret, "via-secret", false, "call push members from here with the hub's account in their Secrets, not as yourself through the hub")
}

func (s *scope) where() (string, error) {
	switch named := len(s.clusters) > 0; {
	case s.access.Deadline <= 0:
		return "", errors.New("--member-timeout must be more than zero, such as 30s")
	case s.given == "" && named:
		return inMembers, nil
	case s.given == "":
		return s.usual, nil
	case s.given == inMembers || s.given == everywhere:
		return s.given, nil
	case s.given != onHub && s.given != "hub":
		return "", fmt.Errorf("--operation-scope is %q; use karmada, members or all", s.given)
	case named:
		return "", errors.New("-C names members, and --operation-scope names the hub; leave one out, or use --operation-scope all")
	}
	return onHub, nil
}

// group has no sites if only the hub is asked.
func (s *scope) group(ctx context.Context) (reach.Group, error) {
	g := reach.Group{Deadline: s.access.Deadline, Warnings: s.ErrOut}
	where, err := s.where()
	if err != nil || where == onHub {
		return g, err
	}
	hub, err := s.connect()
	if err != nil {
		return g, err
	}
	clusters, err := hub.ClustersToCall(ctx, s.clusters...)
	if err != nil {
		return g, err
	}
	if where == everywhere {
		g.Sites = append(g.Sites, hub.Site())
	}
	g.Sites = append(g.Sites, hub.Members(ctx, clusters, s.access, s.ErrOut)...)
	if len(s.clusters) > 0 {
		return g, nil
	}
	namespace, err := s.namespace()
	if err != nil {
		return g, err
	}
	return hub.WithoutClosedMembers(ctx, g, clusters, namespace), nil
}

// aim points the factory at the one cluster that the flags leave. Among several, a search finds it.
func (s *scope) aim(ctx context.Context, search *reach.Search) error {
	g, err := s.group(ctx)
	if err != nil || len(g.Sites) == 0 {
		return err
	}
	site := g.Sites[0]
	switch {
	case len(g.Sites) == 1:
		if err = g.Reachable(ctx, site); err != nil {
			return fmt.Errorf("%s: %w", site.Name, err)
		}
	case search == nil:
		return errors.New("this reads one cluster at a time; name one with -C")
	default:
		if site, err = search.Find(ctx, g); err != nil {
			return err
		}
	}
	s.target.RESTClientGetter = site
	return nil
}

// completeThere has kubectl's completion of arguments look in the member that -C names, or in the first one.
func (s *scope) completeThere(cmd *cobra.Command, complete cobra.CompletionFunc) {
	if complete == nil {
		return
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		s.setLogging()
		g, err := s.group(cmd.Context())
		if err == nil && len(g.Sites) > 0 {
			err, s.target.RESTClientGetter = g.Reachable(cmd.Context(), g.Sites[0]), g.Sites[0]
		}
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
}
