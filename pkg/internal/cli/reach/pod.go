package reach

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/cli-runtime/pkg/resource"
)

// Search finds the one site that has a pod or a workload.
type Search struct {
	Namespace string
	// Name is POD or KIND/NAME. Without one, Selector picks pods.
	Name, Selector string
	// Certain refuses to choose while a site that may have one of the same name has not answered.
	Certain bool
}

// Find asks the sites of a group.
func (s Search) Find(ctx context.Context, g Group) (Site, error) {
	if s.Name == "" && s.Selector == "" {
		return Site{}, errors.New("name a pod, and if you know it, its cluster with -C")
	}
	answers, err := Ask(ctx, g, func(_ context.Context, site Site) (bool, error) {
		builder := resource.NewBuilder(site).Unstructured().NamespaceParam(s.Namespace).DefaultNamespace().Flatten()
		if s.Name != "" {
			builder.ResourceNames("pods", s.Name)
		} else {
			builder.ResourceTypes("pods").LabelSelectorParam(s.Selector)
		}
		found, err := builder.Do().Infos()
		return err == nil && len(found) > 0, err
	})
	if err = errors.Join(err, answers.Missing()); err != nil {
		return Site{}, err
	}
	switch having := slices.DeleteFunc(slices.Clone(answers), func(a Answer[bool]) bool { return !a.Value }); {
	case len(having) == 0:
		return Site{}, fmt.Errorf("no pod of namespace %s matches in %s; check -l and -n", s.Namespace, names(answers.heard()))
	case len(having) > 1:
		return Site{}, fmt.Errorf("there is a match in each of %s; choose one with -C", names(having))
	case s.Certain && !answers.Complete():
		return Site{}, fmt.Errorf("there is a match in %s, but not every cluster answered; confirm with -C %[1]s", names(having))
	default:
		fmt.Fprintf(g.Warnings, "Found in cluster %s.\n", names(having))
		return having[0].Site, nil
	}
}
