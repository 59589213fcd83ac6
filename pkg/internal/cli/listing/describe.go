package listing

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	describecmd "k8s.io/kubectl/pkg/cmd/describe"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/describe"

	"github.com/tideway-io/tideway/pkg/internal/cli/reach"
)

// Describe prints kubectl's descriptions from all the sites, each under the name of its cluster. The options are the hub's.
func Describe(ctx context.Context, g reach.Group, options *describecmd.DescribeOptions) error {
	answers, failure := reach.Ask(ctx, g, func(_ context.Context, site reach.Site) (string, error) {
		var text strings.Builder
		own, settings := *options, *options.DescriberSettings
		own.Out, own.ErrOut, own.DescriberSettings, own.NewBuilder = &text, io.Discard, &settings, cmdutil.NewFactory(site).NewBuilder
		own.Describer = func(mapping *meta.RESTMapping) (describe.ResourceDescriber, error) {
			inner, err := describe.DescriberFn(site, mapping)
			return inCluster{inner, site.Name}, err
		}
		err := own.Run()
		return text.String(), err
	})
	var texts []string
	for _, answer := range answers {
		if answer.Value != "" {
			texts = append(texts, answer.Value)
		}
	}
	fmt.Fprint(options.Out, strings.Join(texts, "\n\n"))
	if failure = cmp.Or(failure, answers.Missing()); failure == nil && len(texts) == 0 {
		fmt.Fprintln(options.ErrOut, answers.Nothing(map[bool]string{false: options.Namespace}[options.AllNamespaces]))
	}
	return failure
}

type inCluster struct {
	inner   describe.ResourceDescriber
	cluster string
}

var firstLabel = regexp.MustCompile(`^\w+: +`)

func (d inCluster) Describe(namespace, name string, settings describe.DescriberSettings) (string, error) {
	text, err := d.inner.Describe(namespace, name, settings)
	return fmt.Sprintf("%-*s%s\n%s", len(firstLabel.FindString(text)), "Cluster: ", d.cluster, text), err
}
